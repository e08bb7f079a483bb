#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "candor/core/evaluation.hpp"
#include "candor/core/scratch.hpp"
#include "candor/core/supervision.hpp"
#include "candor/loss/detail/check_evaluation.hpp"
#include "candor/loss/detail/row_plan.hpp"

namespace candor::detail {

/// The mean of the class weights under a row's target, or else over its candidates.
template <class S, class T>
double class_weight(const S& supervision, VectorView<const T> weights, Index row) {
  if constexpr (Has<S, Field::targets>) {
    double total = 0;
    for (Index j = 0; j < weights.size(); ++j) {
      total += static_cast<double>(supervision.targets(row, j)) * static_cast<double>(weights[j]);
    }
    return total;
  } else if constexpr (Has<S, Field::labels>) {
    return static_cast<double>(weights[static_cast<Index>(supervision.labels[row])]);
  } else {
    double total = 0;
    double count = 0;
    for (Index j = 0; j < weights.size(); ++j) {
      const double held = static_cast<double>(supervision.candidates(row, j)) != 0 ? 1 : 0;
      total += held * static_cast<double>(weights[j]);
      count += held;
    }
    return total / count;
  }
}

/// Makes the plan of a checked batch, holds its memory, and adds up what a kernel made of it.
template <class T>
class PlannedRows {
 public:
  template <class E, class S>
  PlannedRows(const E& executor, const S& supervision, Shape shape,
              const EvaluateOptions<T>& options)
      : numbers_{Has<S, Field::mixup> ? 4 : 2, shape.rows}, partners_{partners_in(supervision)} {
    plan_.sides = numbers_.matrix().rows() / 2;
    const MatrixView<T> labels = numbers_.matrix().slice(0, plan_.sides);
    const MatrixView<T> weights = numbers_.matrix().slice(plan_.sides, plan_.sides);
    plan_.labels = labels;
    plan_.weights = weights;
    plan_.gradient_scale = options.gradient_scale;
    write_labels(supervision, shape, labels.data());
    write_weights(supervision, shape, options, weights.data());
    if constexpr (Has<S, Field::mixup>) {
      plan_.shares = {supervision.mu, 1 - supervision.mu};
      plan_.partners = partners_.data();
      for (Index i = 0; i < shape.rows; ++i) {
        labels(1, i) = labels(0, plan_.partners[i]);
        weights(1, i) = weights(0, plan_.partners[i]);
      }
    }
    const auto [total, count] = sum_rows(
        executor, [](auto weight) { return std::array{weight, select(weight > 0, 1, 0)}; });
    plan_.total_weight = checked(evaluating, "the sum of the weights", total,
                                 {'[', 0, std::numeric_limits<T>::max(), ']'});
    count_ = static_cast<Index>(count);
    if (options.reduction == Reduction::mean) {
      plan_.divisor = options.divisor.value_or(total > 0 ? total : 1);
    }
  }

  [[nodiscard]] const RowPlan<T>& plan() const { return plan_; }

  /// Reduces the kernel's statistics, `N` rows of them a side, in a fixed order and in double.
  /// The first is the value; the last `Counters` are counted rather than weighted.
  template <class Terms, Index N, Index Counters, class E>
  [[nodiscard]] LossResult<Terms> reduce(const E& executor, MatrixView<const T> statistics,
                                         const EvaluateOptions<T>& options) const {
    const auto sides_of = [&](Index s) {
      return MatrixView{statistics.row(s).data(), plan_.sides, rows(), N * statistics.row_stride(),
                        1};
    };
    LossResult<Terms> result{
        .value = reduced(executor, sides_of(0)), .count = count_, .weight = plan_.total_weight};
    [&]<Index... S, Index... C>(std::integer_sequence<Index, S...>,
                                std::integer_sequence<Index, C...>) {
      result.terms = Terms{reduced(executor, sides_of(1 + S))...,
                           counted(executor, statistics.row(N - Counters + C).data())...};
    }(std::make_integer_sequence<Index, N - 1 - Counters>{},
      std::make_integer_sequence<Index, Counters>{});

    for (Index i = 0; !std::isfinite(result.value) && i < rows(); ++i) {
      if (std::isfinite(weighted(sides_of(0), i))) continue;
      if (result.non_finite_rows++ == 0) result.first_non_finite_row = i;
    }
    const auto row_value =
        options.reduction == Reduction::none ? &PlannedRows::weighted : &PlannedRows::unweighted;
    for (Index i = 0; given(options.row_values) && i < rows(); ++i) {
      options.row_values[i] = static_cast<T>((this->*row_value)(sides_of(0), i));
    }
    return result;
  }

 private:
  [[nodiscard]] Index rows() const { return plan_.weights.columns(); }

  template <class S>
  static auto partners_in(const S& supervision) {
    if constexpr (Has<S, Field::mixup>) {
      return supervision.partners;
    } else {
      return VectorView<const Index>{};
    }
  }

  template <class S>
  static void write_labels(const S& supervision, Shape shape, T* labels) {
    if constexpr (Has<S, Field::labels>) {
      // By way of 32 bits, which more processors can convert in SIMD.
      each_entry(supervision.labels, [&](Index i, auto label) {
        labels[i] =
            static_cast<T>(is_index(label, shape.columns) ? static_cast<std::int32_t>(label) : -1);
      });
    } else {
      std::fill_n(labels, shape.rows, T{0});
    }
  }

  template <class S>
  static void write_weights(const S& supervision, Shape shape, const EvaluateOptions<T>& options,
                            T* weights) {
    if (!Has<S, Field::weights> && !options.ignore_label && !given(options.class_weights)) {
      std::fill_n(weights, shape.rows, T{1});
      return;
    }
    for (Index i = 0; i < shape.rows; ++i) {
      double weight = sample_weight(supervision, options, i);
      if (given(options.class_weights) && weight > 0) {
        weight *= class_weight(supervision, options.class_weights, i);
      }
      weights[i] = static_cast<T>(weight);
    }
  }

  /// The totals of `terms(a row's weight on both sides, its entries...)`.
  template <class E, class Terms, class... U>
  auto sum_rows(const E& executor, Terms terms, const U*... entries) const {
    const auto of_row = [terms, shares = plan_.shares](auto own, auto other, auto... more) {
      return terms(shares[0] * own + shares[1] * other, more...);
    };
    return executor.sum_entries(rows(), of_row, plan_.weights.data(),
                                plan_.weights.row(plan_.sides - 1).data(), entries...);
  }

  // `sides` has a row per side and a column per row of the batch.

  [[nodiscard]] double weighted(MatrixView<const T> sides, Index row) const {
    const auto part = [&](Index side) {
      const double weight = plan_.weight(side, row);
      return weight > 0 ? weight * static_cast<double>(sides(side, row)) : 0;
    };
    return plan_.sides == 1 ? part(0) : part(0) + part(1);
  }

  /// An ignored side still shows its loss, if it has one.
  [[nodiscard]] double unweighted(MatrixView<const T> sides, Index row) const {
    double total = 0;
    for (Index side = 0; side < plan_.sides; ++side) {
      const auto value = static_cast<double>(sides(side, row));
      const bool defined = plan_.labels(side, row) >= 0 && std::isfinite(value);
      if (defined || plan_.weight(side, row) > 0) total += plan_.share(side) * value;
    }
    return total;
  }

  template <class E>
  [[nodiscard]] double reduced(const E& executor, MatrixView<const T> sides) const {
    const auto part = [](auto weight, auto value) {
      return std::array{select(weight > 0, weight * value, 0)};
    };
    double total = 0;
    for (Index side = 0; side < plan_.sides; ++side) {
      if (plan_.share(side) == 0) continue;
      total +=
          plan_.share(side) * executor.sum_entries(rows(), part, plan_.weights.row(side).data(),
                                                   sides.row(side).data())[0];
    }
    return total / plan_.divisor;
  }

  template <class E>
  [[nodiscard]] Index counted(const E& executor, const T* flags) const {
    const auto counts = [](auto weight, auto flag) {
      return std::array{select(weight > 0 && flag > 0, 1, 0)};
    };
    return static_cast<Index>(sum_rows(executor, counts, flags)[0]);
  }

  Scratch<T> numbers_;
  IndexArray partners_;
  RowPlan<T> plan_;
  Index count_ = 0;
};

}  // namespace candor::detail
