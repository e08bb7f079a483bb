#pragma once

#include "support/evaluate_any.hpp"

#ifndef CANDOR_TEST_ON_DEVICE
#include "compiled/erase_loss.hpp"
#endif

namespace test {

template <class T, class Loss>
AnyLoss<T> erase(const Loss& original) {
#ifdef CANDOR_TEST_ON_DEVICE
  const Loss& loss = original;
#else
  const compiled::AnyLoss<Loss::needs> loss{original};
#endif
  return {[loss](const AnyExecutor& any, const Batch<T>& batch, MatrixView<T> gradient,
                 const candor::EvaluateOptions<T>& options) {
    const auto evaluate = [&](const auto& supervision) -> candor::LossResult<> {
      const auto r = evaluate_any(any, loss, batch.logits, supervision, gradient, options);
      return {r.value, {}, r.count, r.weight, r.non_finite_rows, r.first_non_finite_row};
    };
    const auto with_extras = [&](const auto& supervision) {
      if (batch.weights.empty()) return evaluate(supervision);
      const auto weighted = supervision.with(candor::Weights{batch.weights});
      if (batch.partners.empty()) return evaluate(weighted);
      return evaluate(weighted.with(candor::Mixup{batch.partners, batch.mu}));
    };
    if (batch.targets.empty()) {
      return with_extras(candor::Supervision{candor::Labels{batch.labels}});
    }
    return with_extras(
        candor::Supervision{candor::Targets{batch.targets}, candor::Candidates{batch.candidates}});
  }};
}

inline candor::CrossEntropy cross_entropy(const Spec& spec) {
  return candor::CrossEntropy{{.smoothing = spec.value("smoothing", 0.0)}};
}

inline candor::FocalOptions focal_options(const Spec& spec) {
  return {.gamma = spec.value("gamma", 0.5), .detach_weight = spec.value("detach_weight", false)};
}

inline candor::GeneralizedCrossEntropy generalized(const Spec& spec) {
  return candor::GeneralizedCrossEntropy{{.q = spec.value("q", 0.7)}};
}

inline candor::ReverseCrossEntropy reverse(const Spec& spec) {
  return candor::ReverseCrossEntropy{{.floor = spec.value("floor", 1e-4)}};
}

inline candor::PartiallyHuberized huberized(const Spec& spec) {
  return candor::PartiallyHuberized{{.tau = spec.value("tau", 10.0)}};
}

/// A user's own loss: 0.5 (1 - p)^2 - log p.
struct OwnFunction {
  CANDOR_HOST_DEVICE auto operator()(auto p, auto log_p) const {
    return candor::ValueAndSlope{0.5 * (1 - p) * (1 - p) - log_p, p * (p - 1) - 1};
  }
};

inline auto own_loss() { return candor::Pointwise{OwnFunction{}}; }

}  // namespace test
