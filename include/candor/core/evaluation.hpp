#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "candor/core/view.hpp"

namespace candor {

/// How the rows' weighted losses become the value whose gradient is written.
enum class Reduction : std::uint8_t {
  mean,  ///< Their sum over the sum of the weights, or over `divisor`.
  sum,   ///< Their sum.
  none,  ///< They stay apart in `row_values`; each row gets the gradient of its own.
};

/// The options of `evaluate` and of a method's `step`. `T` is the logits' `ComputeType`. A view
/// that is left empty is not used.
template <class T, class Space = Host>
struct EvaluateOptions {
  /// How the rows' losses are combined.
  Reduction reduction = Reduction::mean;
  /// Replaces the mean's divisor when this batch is a part of a larger one, as in gradient
  /// accumulation.
  std::optional<double> divisor{};
  /// Rows with this label are ignored.
  std::optional<Index> ignore_label{};
  /// K weights. A row's weight is multiplied by that of its label, or by their mean under its
  /// target.
  VectorView<const T, Space> class_weights{};
  /// B factors. Each multiplies its row's gradient, and not the value.
  VectorView<const T, Space> gradient_scale{};
  /// Receives each row's loss: before its weight, but under `Reduction::none` times its weight.
  VectorView<T, Space> row_values{};
  /// Above 0. Multiplies the gradient before it is rounded to its type, and not the value.
  double loss_scale = 1;
};

/// The terms of a loss that has only one.
struct NoTerms {};

/// What `evaluate` returns.
template <class Terms = NoTerms>
struct LossResult {
  /// The batch's loss, reduced as the options say.
  double value = 0;
  /// The parts of the value, each reduced like it.
  Terms terms{};
  /// The rows that were not ignored, and the sum of their weights.
  Index count = 0;
  double weight = 0;
  /// How many of those have a loss that is not finite, and the first of them. Their gradient is
  /// NaN.
  Index non_finite_rows = 0;
  std::optional<Index> first_non_finite_row{};

  /// Whether every row that was not ignored has a finite loss.
  [[nodiscard]] bool finite() const { return non_finite_rows == 0; }
};

template <class Terms>
class DeviceResult;

namespace detail {

template <class Space, class Terms>
using ResultIn =
    std::conditional_t<std::is_same_v<Space, Host>, LossResult<Terms>, DeviceResult<Terms>>;

}  // namespace detail

/// The type of `no_gradient`.
struct NoGradient {};
/// Pass this in place of the gradient to compute the value alone.
inline constexpr NoGradient no_gradient{};

/// The logits, or their gradients, of a network with two heads, as `EmObjective` needs. Both are
/// B x K. The clean head predicts the true class, and is the one that label updaters see. The noisy
/// head predicts the given label.
/// @code
/// const auto& [clean, noisy] = net.both_heads(ids);
/// const candor::Heads outputs{clean, noisy};
/// @endcode
template <class T, class MemorySpace = Host>
struct Heads {
  using Space = MemorySpace;
  MatrixView<T, Space> clean;
  MatrixView<T, Space> noisy;
};

template <MatrixLike Clean, MatrixLike Noisy>
Heads(Clean&&, Noisy&&) -> Heads<
    std::remove_pointer_t<std::common_type_t<detail::Pointee<Clean>*, detail::Pointee<Noisy>*>>,
    detail::SpaceOf<Clean>>;

}  // namespace candor
