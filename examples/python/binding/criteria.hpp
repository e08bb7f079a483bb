#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>

#include <candor/policies.hpp>

#include "array.hpp"

// The losses and methods of the package, at the level of a batch.
namespace binding {

/// Where a call runs: on a stream of a GPU, or else on so many threads.
struct Place {
  int threads = 1;
  int device = -1;
  std::optional<std::uintptr_t> stream{};
};

/// The arguments and the outputs of one evaluation.
struct Call {
  Array logits, noisy_logits;
  Array labels, targets, candidates, prior, class_totals, weights;
  Array class_weights, partners, gradient_scale;
  /// One number, or under `Reduction::none` one for each row.
  Array value;
  Array gradient, noisy_gradient;

  double mu = 1;
  candor::Reduction reduction = candor::Reduction::mean;
  std::optional<double> divisor;
  std::optional<Index> ignore_label;
};

using Loss = std::variant<
    candor::CrossEntropy, candor::Focal, candor::NormalizedFocal, candor::GeneralizedCrossEntropy,
    candor::ReverseCrossEntropy, candor::PartiallyHuberized, candor::MeanAbsoluteError,
    candor::NormalizedCrossEntropy, candor::NegativeLearning, candor::ClassifierConsistent,
    decltype(candor::symmetric_cross_entropy()), decltype(candor::active_passive_loss()),
    candor::Sparse<candor::CrossEntropy>, candor::Evidential, candor::EmObjective>;

/// The class that Python sees.
struct BoundLoss {
  Loss loss;
};

using Consensus = candor::Supervisor<candor::CrossEntropy, candor::Consensus>;
using Proden = candor::Supervisor<candor::CrossEntropy, candor::Proden<>>;
using RobustPll = candor::Supervisor<candor::Evidential, candor::Redistribution<>>;
using Pals = candor::Supervisor<candor::CrossEntropy, candor::KnnPseudoLabeller<>>;
using DirectionAgnosticEm = candor::Supervisor<candor::EmObjective, candor::PlsPrior>;
using TransitionEm = candor::Supervisor<candor::CrossEntropy, candor::TransitionEm>;

using HostState =
    std::variant<Consensus, Proden, RobustPll, Pals, DirectionAgnosticEm, TransitionEm>;

/// A loss on supervision that it owns.
struct FrozenBatch {
  std::function<void(const Place&, const Call&)> evaluate;
};

/// A `Supervisor` on the host or on a GPU.
class Method {
 public:
  virtual ~Method() = default;

  virtual void begin_epoch(const Place& place, candor::Progress progress) = 0;
  virtual void step(const Place& place, const Array& ids, const Call& call) = 0;
  virtual void evaluate(const Place& place, const Array& ids, const Call& call) = 0;
  /// For a backward pass that evaluates again, after the labels have been updated.
  virtual FrozenBatch freeze(const Place& place, const Array& ids) = 0;
  virtual void update(const Place& place, const Array& ids, const Array& logits) = 0;
  virtual void observe(const Place& place, const Array& ids, const Array& logits,
                       const Array& features) = 0;
  virtual void set_checks(candor::LoopChecks checks) = 0;

  [[nodiscard]] virtual Loss loss() const = 0;
  [[nodiscard]] virtual HostState copy_to_host(const Place& place) const = 0;

  /// Calls run without Python's lock, and take turns by this one.
  std::mutex turn;
};

}  // namespace binding
