#pragma once

#include <array>
#include <cmath>
#include <type_traits>
#include <utility>

#include "candor/core/scratch.hpp"
#include "candor/loss/detail/planned_rows.hpp"

namespace candor {
namespace detail {

/// Applies a plan to values and derivatives that are known already, for each side of each row.
template <class T, class G>
struct KnownLossKernel {
  static constexpr int arrays = 2;

  MatrixView<const T> values;
  /// One side's rows, and then the other's.
  MatrixView<const T> derivatives;
  MatrixView<G> gradient;

  template <class Row, class Plan>
  void operator()(Row outer, Plan& plan) const {
    const Index rows = values.columns();
    auto total = outer.array();
    for (Index side = 0; side < plan.sides; ++side) {
      Row row = outer;
      const auto value = row.load(values.row(side));
      plan.record(row, side, std::array{value});
      if (!given(gradient)) continue;
      const auto derivative = row.load(derivatives.slice(side * rows, rows), 0);
      plan.gradient_part(row, side, is_finite(value))
          .add(row, total, [&](const auto& j) { return derivative[j]; }, &gradient);
    }
  }
};

/// Writes a row's target, or its label as one. False if an ignored row has no class for a label.
template <class S>
bool write_target(const S& supervision, Index row, VectorView<double> target) {
  for (Index j = 0; j < target.size(); ++j) {
    if constexpr (Has<S, Field::targets>) {
      target[j] = static_cast<double>(supervision.targets(row, j));
    } else {
      target[j] = static_cast<double>(supervision.labels[row]) == static_cast<double>(j) ? 1 : 0;
    }
  }
  return Has<S, Field::targets> || !all_zero(input_vector(target));
}

}  // namespace detail

/// Makes a loss of your own function of one row. The library adds weights, mixup, the options and
/// the handling of rows that are not finite. It runs on the CPU's threads, and unlike `Pointwise`
/// it is not vectorised.
///
/// `Function` takes the row's K logits and K targets as `VectorView<const double>`. It writes the
/// gradient to a `VectorView<double>` of zeros, and returns the value. A label comes as a one-hot
/// target, and a masked class as -inf. It never sees a logit that is NaN or +inf, but it may see
/// the target of an ignored row.
/// @code
/// const candor::Rowwise squared{[](auto z, auto target, auto slope) {
///   for (candor::Index j = 0; j < z.size(); ++j) slope[j] = z[j] - target[j];
///   return candor::as_eigen(slope).squaredNorm() / 2;
/// }};
/// candor::evaluate(candor::par, squared, logits, labels, gradient);
/// @endcode
template <class Function>
class Rowwise {
  static_assert(
      std::is_invocable_r_v<double, const Function&, VectorView<const double>,
                            VectorView<const double>, VectorView<double>>,
      "candor: Rowwise takes a const function of (logits, target, gradient) that returns a double");

 public:
  static constexpr Field needs = Field::targets;

  explicit Rowwise(Function function) : function_{std::move(function)} {}

  /// Called by `candor::evaluate`, which has checked the arguments.
  template <detail::OnHost E, class Z, class S, class G>
  LossResult<> evaluate(const E& executor, MatrixView<const Z> logits, const S& supervision,
                        MatrixView<G> gradient,
                        const EvaluateOptions<ComputeType<Z>>& options) const {
    using T = ComputeType<Z>;
    constexpr Index sides = detail::Has<S, Field::mixup> ? 2 : 1;
    const auto rows = detail::plan_rows<detail::Statistics<NoTerms, 1, 0>>(
        executor, supervision, detail::shape_of(logits), options);
    const detail::Scratch<T> values{sides, logits.rows()};
    const detail::Scratch<T> derivatives{sides * logits.rows(), logits.columns()};
    const auto evaluate_side = [&](Index n) {
      const Index row = n % logits.rows();
      Index source = row;
      if constexpr (sides == 2) {
        if (n != row) source = static_cast<Index>(supervision.partners[row]);
      }
      values.vector()[n] =
          static_cast<T>(call(logits.row(row), supervision, source, derivatives.matrix().row(n)));
    };
    executor.for_each(values.vector().size(), evaluate_side, 8 * logits.columns());
    rows.for_each_row(
        logits, detail::KnownLossKernel<T, G>{values.matrix(), derivatives.matrix(), gradient});
    return rows.result();
  }

 private:
  /// The loss of `logits` under the supervision of the row `source`, or NaN if there is none.
  template <class Z, class S, class T>
  [[nodiscard]] double call(VectorView<const Z> logits, const S& supervision, Index source,
                            VectorView<T> derivative) const {
    const detail::Scratch<double> scratch{3, logits.size()};
    const VectorView<double> z = scratch.matrix().row(0);
    const VectorView<double> target = scratch.matrix().row(1);
    const VectorView<double> gradient = scratch.matrix().row(2);
    bool usable = detail::write_target(supervision, source, target);
    for (Index j = 0; j < z.size(); ++j) {
      z[j] = static_cast<double>(logits[j]);
      gradient[j] = 0;
      usable = usable && z[j] < detail::infinity;
    }
    const double value =
        usable && std::isfinite(z[detail::top_class(z)])
            ? function_(detail::input_vector(z), detail::input_vector(target), gradient)
            : detail::not_a_number;
    for (Index j = 0; j < z.size(); ++j) derivative[j] = static_cast<T>(gradient[j]);
    return value;
  }

  Function function_;
};

}  // namespace candor
