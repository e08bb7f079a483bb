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

Trace train_on_cpu(const std::string& method, const Lesson& lesson, bool resumed) {
  return train(CpuRig{resumed}, method, lesson);
}

}  // namespace test
