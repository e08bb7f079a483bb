// Each mistake is switched on by a macro, and its test expects the compiler to print our sentence.

#include <vector>

#include <candor/candor.hpp>

namespace {

struct Elsewhere {};

struct WrongUpdate : candor::FixedLabels {
  using candor::FixedLabels::FixedLabels;
  template <class Executor>
  void update(const Executor& /*executor*/) {}
};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  [[maybe_unused]] const candor::CrossEntropy loss;
  [[maybe_unused]] const std::vector<int> labels{0};
  [[maybe_unused]] candor::Matrix<float> logits(1, 2);
#if defined(MISSING_TARGETS)
  candor::evaluate(candor::seq, loss, logits, candor::Matrix<int>(1, 2), logits);
#elif defined(MISSING_CANDIDATES)
  candor::evaluate(candor::seq, candor::Evidential{}, logits, logits, logits);
#elif defined(MISSING_PRIOR)
  candor::Supervisor{candor::EmObjective{}, candor::FixedLabels{labels, 2}};
#elif defined(MISSING_LABELS)
  candor::Supervisor{candor::EmObjective{}, candor::Proden{{labels, 2}}};
#elif defined(MISSING_COMPLEMENTARY)
  candor::Supervisor{candor::NegativeLearning{}, candor::FixedLabels{labels, 2}};
#elif defined(ONLY_COMPLEMENTARY)
  candor::Supervisor{loss, candor::ComplementaryLabels{{labels, 2}}};
#elif defined(CONST_GRADIENT)
  candor::evaluate(candor::seq, loss, logits, labels, std::as_const(logits));
#elif defined(HALF_A_GRADIENT)
  struct {
    candor::MatrixView<float> clean;
    candor::NoGradient noisy;
  } half;
  candor::evaluate(candor::seq, candor::EmObjective{}, candor::Heads{logits, logits}, labels, half);
#elif defined(OTHER_SPACE)
  candor::evaluate(candor::seq, loss, logits, candor::VectorView<int, Elsewhere>{}, logits);
#elif defined(SPARSE_EVIDENTIAL)
  candor::Sparse{candor::Evidential{}};
#elif defined(TOO_FEW_WEIGHTS)
  candor::Sum{{1.0}, loss, loss};
#elif defined(TEMPORARY_FIELD)
  candor::Weights{std::vector<float>(1)};
#elif defined(WRONG_UPDATE)
  candor::Supervisor{loss, WrongUpdate{labels, 2}}.update(candor::seq, labels, logits);
#elif defined(UNTRACKED_UPDATE)
  candor::Supervisor{loss, WrongUpdate{labels, 2}}.track_changes();
#elif defined(NO_EXECUTOR)
  candor::evaluate(loss, logits, labels, logits);
#elif defined(NO_MATRIX)
  candor::proden({labels, 2}).step(candor::seq, labels, std::vector<std::vector<float>>{}, logits);
#elif defined(SWAPPED_IDS)
  candor::proden({labels, 2}).step(candor::seq, logits, labels, logits);
#elif defined(NO_LOSS)
  candor::evaluate(candor::seq, Elsewhere{}, logits, labels, logits);
#elif defined(NO_INDEX)
  candor::knn_pseudo_labels(candor::seq, logits, {labels, 2}, {}, Elsewhere{});
#elif defined(OTHER_AUDIT)
  candor::audit_labels(candor::seq, candor::proden({labels, 2}));
#endif
}
