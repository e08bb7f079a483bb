#pragma once

#include <optional>

#include <ATen/core/Tensor.h>

#include "candor/core/evaluation.hpp"

// The library's argument types, in tensors. An undefined tensor is one that is not given.
namespace candor::libtorch {

/// A list of the types of logits to compile kernels for. A short one, as in
/// `evaluate<Dtypes<float>>(...)`, compiles faster, and throws for logits of another type.
template <class... Types>
struct Dtypes {};

/// Every type that logits may have.
using AllDtypes = Dtypes<float, double, at::Half, at::BFloat16>;

/// The logits of a network with two heads, each B x K: see `candor::Heads`.
struct Heads {
  at::Tensor clean;
  at::Tensor noisy;
};

/// What a loss is told about a batch. The members have the shapes of `candor::Labels`,
/// `candor::Targets` and so on; leave the ones that you do not have undefined. A loss reads those
/// that it needs, and `weights`. Labels also serve as targets and as candidates.
struct Supervision {
  at::Tensor labels{};
  at::Tensor targets{};
  at::Tensor candidates{};
  at::Tensor prior{};
  at::Tensor weights{};
  at::Tensor class_totals{};
};

/// How a batch was mixed, as in `candor::Mixup`. Without `partners` nothing is mixed.
struct Mixup {
  at::Tensor partners{};
  double mu = 1;
};

/// The options of `evaluate` and `step`. The first four are as in `EvaluateOptions`.
struct Options {
  Reduction reduction = Reduction::mean;
  std::optional<double> divisor{};
  std::optional<Index> ignore_label{};
  at::Tensor class_weights{};
  /// Set it if the logits are those of mixed inputs.
  Mixup mixup{};
};

/// What `evaluate` and `step` return.
template <class Report>
struct Result {
  /// The loss, in the autograd graph: one number, or under `Reduction::none` one for each row. It
  /// is float for logits of half precision.
  at::Tensor value;
  /// The same as a `LossResult`, with its terms and counts, or on a GPU as a `DeviceResult`.
  Report report;
};

}  // namespace candor::libtorch
