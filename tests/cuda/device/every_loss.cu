// One kernel of each loss, with the supervision that takes the most registers. They are never
// launched: the build fails if one spills, and a test if one is empty.

#include <cstdint>

#include "cuda/rig.cuh"
#include "support/erase_loss.hpp"

namespace test {
namespace {

template <class T>
using FullSupervision = candor::Supervision<candor::Targets<T>, candor::Candidates<std::uint8_t>,
                                            candor::Weights<T>, candor::Mixup<Index>>;

template <class T, class... Losses>
void evaluate_each(MatrixView<T> logits, const FullSupervision<T>& supervision,
                   const Losses&... losses) {
  (evaluate_on_device(losses, logits, supervision, logits), ...);
}

template <class... Losses>
void evaluate_apart_and_together(MatrixView<float> floats, const FullSupervision<float>& in_float,
                                 MatrixView<double> doubles,
                                 const FullSupervision<double>& in_double,
                                 const Losses&... losses) {
  evaluate_each(floats, in_float, losses...);
  const candor::Sum sum{{(static_cast<void>(losses), 1.0)...}, losses...};
  evaluate_each(doubles, in_double, candor::Sparse{sum});
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): nvcc would drop a function that nothing can call.
void instantiate_losses(MatrixView<float> floats, const FullSupervision<float>& in_float,
                        MatrixView<double> doubles, const FullSupervision<double>& in_double) {
  evaluate_apart_and_together(
      floats, in_float, doubles, in_double, candor::CrossEntropy{}, candor::Focal{},
      candor::GeneralizedCrossEntropy{}, candor::ReverseCrossEntropy{}, candor::MeanAbsoluteError{},
      candor::NormalizedCrossEntropy{}, candor::NormalizedFocal{}, candor::PartiallyHuberized{},
      candor::NegativeLearning{}, candor::ClassifierConsistent{}, own_loss());
  evaluate_each(floats, in_float, candor::Sparse{candor::CrossEntropy{}}, candor::Evidential{});
}

void instantiate_em_objective(candor::Heads<double> logits,
                              const EmSupervision<double>& supervision) {
  evaluate_on_device(candor::EmObjective{}, logits, supervision, logits);
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace test
