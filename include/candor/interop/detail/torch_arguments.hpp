#pragma once

#include <optional>

#include <ATen/core/Tensor.h>

#include "candor/core/evaluation.hpp"

// The library's argument types, in tensors. An undefined tensor is one that is not given.
namespace candor::libtorch {

/// The types of logits to compile kernels for.
template <class... Types>
struct Dtypes {};

/// Every type that logits may have.
using AllDtypes = Dtypes<float, double, at::Half, at::BFloat16>;

/// The logits of a network with two heads.
struct Heads {
  at::Tensor clean;
  at::Tensor noisy;
};

/// A loss reads the fields that it needs, and `weights`. Labels also serve as targets and as
/// candidates.
struct Supervision {
  at::Tensor labels{};
  at::Tensor targets{};
  at::Tensor candidates{};
  at::Tensor prior{};
  at::Tensor weights{};
  at::Tensor class_totals{};
};

/// As `candor::Mixup`. Without `partners` nothing is mixed.
struct Mixup {
  at::Tensor partners{};
  double mu = 1;
};

/// As in `EvaluateOptions`.
struct Options {
  Reduction reduction = Reduction::mean;
  std::optional<double> divisor{};
  std::optional<Index> ignore_label{};
  at::Tensor class_weights{};
  Mixup mixup{};
};

/// `Report` is the core's result: a `LossResult`, or on a GPU a `DeviceResult`.
template <class Report>
struct Result {
  /// One number, or under `Reduction::none` one for each row. It is float for logits of half
  /// precision.
  at::Tensor value;
  Report report;
};

}  // namespace candor::libtorch
