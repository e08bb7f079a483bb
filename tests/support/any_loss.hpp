#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <candor/core/evaluation.hpp>
#include <candor/loss/em_objective.hpp>
#include <candor/loss/evidential.hpp>
#include <nlohmann/json.hpp>

#include "support/catch.hpp"

// Losses chosen at run time, so that each kernel is compiled once for all tests. The same
// tests are also linked to losses that run on a device, whatever the executor.
namespace test {

struct AnyExecutor;

/// A loss and its options, written as in the conformance vectors.
using Spec = nlohmann::json;

/// With `labels`, they are the supervision; else `targets` and `candidates` are.
template <class T>
struct Batch {
  MatrixView<const T> logits{};
  VectorView<const Index> labels{};
  MatrixView<const T> targets{};
  MatrixView<const std::uint8_t> candidates{};
  VectorView<const T> weights{};
  /// Mixup needs `weights` too.
  VectorView<const Index> partners{};
  double mu = 1;
};

template <class T>
struct AnyLoss {
  std::function<candor::LossResult<>(const AnyExecutor&, const Batch<T>&, MatrixView<T> gradient,
                                     const candor::EvaluateOptions<T>&)>
      evaluate;
};

template <class T>
std::optional<AnyLoss<T>> make_simple_loss(const Spec& spec);

template <class T>
AnyLoss<T> make_combined_loss(const Spec& spec);

template <class T>
AnyLoss<T> make_loss(const Spec& spec) {
  if (auto loss = make_simple_loss<T>(spec)) return *loss;
  return make_combined_loss<T>(spec);
}

/// Every kind of loss, with options that take each of its branches.
const std::vector<Spec>& every_loss();

candor::Activation activation_of(const Spec& spec);

inline bool refuses_masks(const Spec& spec) { return spec.value("normalize", false); }

template <class T>
using EmSupervision =
    candor::Supervision<candor::Labels<Index>, candor::Prior<T>, candor::Weights<T>,
                        candor::ClassTotals<T>, candor::Mixup<Index>>;

template <class T>
candor::LossResult<candor::EmTerms> evaluate_em(const AnyExecutor& executor,
                                                candor::EmObjectiveOptions objective,
                                                candor::Heads<T> logits,
                                                const EmSupervision<T>& supervision,
                                                candor::Heads<T> gradient,
                                                const candor::EvaluateOptions<T>& options);

}  // namespace test
