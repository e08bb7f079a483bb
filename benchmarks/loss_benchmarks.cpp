// Value and gradient through the public API, its checks included.

#include <algorithm>
#include <functional>

#include "cases.hpp"

namespace bench {
namespace {

template <class Loss, class Supervise>
void add_loss(const std::string& name, Loss loss, Supervise supervise) {
  add_call("loss/" + name, [=](const auto& executor, Batch& batch) {
    batch.value =
        candor::evaluate(executor, loss, batch.logits, supervise(batch), batch.output).value;
  });
}

bool add_losses() {
  const auto labels = [](const Batch& batch) { return candor::Labels{batch.labels}; };
  const auto partial = [](const Batch& batch) { return batch.partial(); };
  const candor::CrossEntropy smoothed{{.smoothing = 0.1}};
  add_loss("ce", smoothed, labels);
  add_loss("ce-soft", smoothed, [](const Batch& batch) { return candor::Targets{batch.targets}; });
  add_loss("ce-mixup", smoothed, [](const Batch& batch) {
    return candor::Supervision{candor::Labels{batch.labels}, candor::Mixup{batch.ids, 0.7}};
  });
  add_loss("focal", candor::Focal{}, labels);
  add_loss("gce", candor::GeneralizedCrossEntropy{}, labels);
  add_loss("rce", candor::ReverseCrossEntropy{}, labels);
  add_loss("mae", candor::MeanAbsoluteError{}, labels);
  add_loss("nce", candor::NormalizedCrossEntropy{}, labels);
  add_loss("nfl", candor::NormalizedFocal{}, labels);
  add_loss("phuber", candor::PartiallyHuberized{}, labels);
  add_loss("nl", candor::NegativeLearning{}, labels);
  add_loss("sce", candor::symmetric_cross_entropy(), labels);
  add_loss("pointwise", candor::Pointwise{[](auto p, auto log_p) {
             return candor::ValueAndSlope{1 - p - log_p, -p - 1};
           }},
           labels);
  add_loss("sr", candor::Sparse{candor::CrossEntropy{}}, labels);
  add_loss("cc", candor::ClassifierConsistent{}, partial);
  add_loss("evidential",
           candor::Evidential{{.activation = candor::Activation::relu, .kl_weight = 1}}, partial);
  add_loss("evidential-softplus",
           candor::Evidential{{.activation = candor::Activation::softplus, .kl_weight = 1}},
           partial);

  add_call("loss/em", [](const auto& executor, Batch& batch) {
    const candor::Supervision known{candor::Labels{batch.labels}, candor::Prior{batch.targets}};
    batch.value =
        candor::evaluate(executor, candor::EmObjective{}, candor::Heads{batch.logits, batch.noisy},
                         known, candor::Heads{batch.output, batch.noisy_output})
            .value;
  });

  // The floor: reading the logits and writing as many numbers. It negates them so that it stays a
  // SIMD loop, since memcpy is several times slower at some alignments.
  add_call("copy", [](const auto& executor, Batch& batch) {
    const Index classes = batch.logits.columns();
    const auto copy_rows = [&](Index block) {
      const float* first = &batch.logits(32 * block, 0);
      std::transform(first, first + 32 * classes, &batch.output(32 * block, 0), std::negate<>{});
    };
    executor.for_each(batch.logits.rows() / 32, copy_rows, classes);
  });
  return true;
}

const bool losses_added = add_losses();

}  // namespace
}  // namespace bench
