#include <candor/cpu/sequential.hpp>

#include "support/training.hpp"

namespace test {
namespace {

struct CpuRig {
  bool resumed;

  static const auto& executor() { return candor::seq; }
  static auto place(const auto& source) { return source; }
  static void fill(auto& target, const auto& source) { target = source; }
  static auto fetch(const auto& source) { return source; }
  void between_batches(auto& method, auto fresh) const {
    if (!resumed) return;
    pass_on(candor::seq, method, candor::seq, fresh);
    method = fresh;
  }
  static auto repeatable(auto step) { return step; }
};

}  // namespace

Matrix<float> co_teach_on_cpu(const Lesson& lesson, const std::vector<int>& ids) {
  auto method = peers_for(lesson);
  Matrix<float> first = lesson.outputs(ids, lesson.classes, 1);
  Matrix<float> second = lesson.outputs(ids, lesson.classes, 2);
  method.begin_epoch(candor::seq, {5, 9});
  method.step(candor::seq, ids, first, second, first, second);
  return first;
}

std::array<candor::LabelAudit, 3> audit_on_cpu(const Matrix<float>& held_out,
                                               const candor::CandidateSets& given) {
  return {candor::audit_labels(candor::seq, held_out, given),
          candor::audit_labels(candor::seq, held_out, held_out, given),
          candor::audit_labels(candor::seq, candor::Consensus{given, held_out})};
}

candor::LabelAudit audit_on_cpu(const candor::WeighedEvidence& evidence) {
  return candor::audit_labels(candor::seq, evidence);
}

Trace train_on_cpu(const std::string& method, const Lesson& lesson, bool resumed) {
  return train(CpuRig{resumed}, method, lesson);
}

}  // namespace test
