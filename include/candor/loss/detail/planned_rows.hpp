#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include "candor/core/evaluation.hpp"
#include "candor/core/scratch.hpp"
#include "candor/core/supervision.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/loss/detail/listed.hpp"
#include "candor/loss/detail/row_plan.hpp"

namespace candor::detail {

template <class T>
inline constexpr Interval sums_of_weights{'[', 0, std::numeric_limits<T>::max(), ']'};

template <class T>
double check_total_weight(double total) {
  return checked(evaluating, "the sum of the weights", total, sums_of_weights<T>);
}

/// A plan in plain arrays, whose values are checked already.
template <class T>
struct ArrayPlan : RowPlan<T, ArrayPlan<T>> {
  RowScales of_batch{{1, 0}, 0, 1};
  const Index* partners = nullptr;
  /// Per side and row: the label, or -1 if it is none; and the `row_weight`.
  MatrixView<const T> labels;
  MatrixView<const T> weights;
  /// The statistics of one side, and then of the other, with a column per row.
  MatrixView<T> statistics;
  /// If it has rows, they take the place of the kernel's matrices.
  SparseFields<T> sparse;

  [[nodiscard]] auto label(const auto& row, Index side) const { return row.load(labels.row(side)); }
  [[nodiscard]] auto weight(const auto& row, Index side) const {
    return row.load(weights.row(side));
  }
  [[nodiscard]] const RowScales& scales() const { return of_batch; }
  [[nodiscard]] const Index* order(Index side) const { return side == 0 ? nullptr : partners; }

  template <class Real, std::size_t N>
  void record(const auto& row, Index side, const std::array<Real, N>& values) const {
    unrolled<N>([&](auto s) { row.store(statistics.row(side * Index{N} + Index{s}), values[s]); });
  }

  template <Field Wanted, class Row, class Source>
  [[nodiscard]] auto load_rows(Row& row, const Source& source, Index side) const {
    const auto& rows = Wanted == Field::targets ? sparse.sparse_targets : sparse.sparse_candidates;
    return Dense<typename Row::Array>{rows.classes.empty() ? row.load(source, 0, order(side))
                                                           : row.load(rows, order(side))};
  }

  void list(const auto& row, const auto& distribution) const {
    if (!sparse.listed.classes.empty()) write_listed_row(row, distribution, sparse.listed);
  }

  static void inspect(const auto&... /*loaded*/) {}
};

template <class Kernel, class T>
struct Planned {
  static constexpr int arrays = Kernel::arrays;

  Kernel kernel;
  const ArrayPlan<T>& plan;

  void operator()(auto&& row, const auto&... add) const { kernel(row, plan, add...); }
};

/// `Terms` of a row's weight on both sides, and of its entries.
template <class Terms>
struct OnBothSides {
  std::array<double, 2> shares;

  auto operator()(auto own, auto other, auto... entries) const {
    return Terms{}(shares[0] * own + shares[1] * other, entries...);
  }
};

struct WeightAndCount {
  auto operator()(auto weight) const { return std::array{weight, select(weight > 0, 1, 0)}; }
};

struct WeightedValue {
  auto operator()(auto weight, auto value) const {
    return std::array{select(weight > 0, weight * value, 0)};
  }
};

struct CountedFlag {
  auto operator()(auto weight, auto flag) const {
    return std::array{select(weight > 0 && flag > 0, 1, 0)};
  }
};

/// Makes the plan of a checked batch, runs kernels with it, and adds up the statistics `Kept` that
/// one of them `records`. Such a kernel takes the plan after the row.
template <class E, class T, class Kept>
class PlannedRows {
 public:
  template <class S>
  PlannedRows(const E& executor, const S& supervision, Shape shape,
              const EvaluateOptions<T>& options)
      : executor_{&executor},
        options_{&options},
        numbers_{(Has<S, Field::mixup> ? 2 : 1) * (2 + count), shape.rows},
        partners_{index_array(partners_in(supervision))} {
    const Index sides = plan_.sides = Has<S, Field::mixup> ? 2 : 1;
    const MatrixView<T> labels = numbers_.matrix().slice(0, sides);
    const MatrixView<T> weights = numbers_.matrix().slice(sides, sides);
    plan_.labels = labels;
    plan_.weights = weights;
    plan_.statistics = numbers_.matrix().slice(2 * sides, count * sides);
    plan_.gradient_scale = options.gradient_scale;
    if constexpr (IsSparse<S>) plan_.sparse = supervision;
    write_labels(supervision, shape, labels.data());
    write_weights(supervision, shape, options, weights.data());
    if constexpr (Has<S, Field::mixup>) {
      const double mu = mu_in_force(supervision.mu, supervision.current_mu);
      plan_.of_batch.shares = {mu, 1 - mu};
      plan_.partners = partners_.data();
      for (Index i = 0; i < shape.rows; ++i) {
        labels(1, i) = labels(0, plan_.partners[i]);
        weights(1, i) = weights(0, plan_.partners[i]);
      }
    }
    auto sums = sum_rows<WeightAndCount>();
    executor.sum_over_ranks(sums);
    const auto [total, weighted_rows] = sums;
    plan_.of_batch.total_weight = check_total_weight<T>(total);
    plan_.of_batch.gradient_divisor = divisor_of(options, total) / options.loss_scale;
    weighted_rows_ = static_cast<Index>(weighted_rows);
  }

  /// Refuses -inf in a row that has weight and has not overflowed.
  template <class Z>
  void refuse_masked(MatrixView<const Z> logits) const {
    const auto unmasked = [](auto z) { return z != -infinity; };
    if (executor_->all_of(logits, unmasked)) return;
    for (Index i = 0; i < logits.rows(); ++i) {
      std::optional<Index> masked;
      bool overflowed = false;
      for (Index j = logits.columns() - 1; j >= 0; --j) {
        const auto z = static_cast<double>(logits(i, j));
        if (!unmasked(z)) masked = j;
        overflowed |= !(z < infinity);
      }
      const bool ignored = weight(0, i) == 0 && weight(plan_.sides - 1, i) == 0;
      if (masked && !overflowed && !ignored) fail_masked(i, *masked);
    }
  }

  template <class Z, class Kernel>
  void for_each_row(MatrixView<const Z> logits, const Kernel& kernel) const {
    executor_->for_each_row(logits, Planned<Kernel, T>{kernel, plan_});
  }

  template <class Z, class Kernel>
  void sum_columns(MatrixView<const Z> logits, const Kernel& kernel, VectorView<T> output) const {
    executor_->sum_columns(logits, Planned<Kernel, T>{kernel, plan_}, output);
  }

  /// The sums are in a fixed order and in double.
  [[nodiscard]] LossResult<typename Kept::Terms> result() const {
    std::array<double, Kept::count> totals{};
    for (std::size_t s = 0; s < Kept::count; ++s) {
      totals[s] =
          s < Kept::weighted ? reduced(static_cast<Index>(s)) : counted(static_cast<Index>(s));
    }
    executor_->sum_over_ranks(totals);
    const auto total = [&](std::size_t s) { return totals[s]; };
    LossResult<typename Kept::Terms> result{total(0), Kept::terms(total), weighted_rows_,
                                            plan_.of_batch.total_weight};
    for (Index i = 0; !std::isfinite(result.value) && i < rows(); ++i) {
      if (std::isfinite(value_of(i).weighted)) continue;
      if (result.non_finite_rows++ == 0) result.first_non_finite_row = i;
    }
    if (!std::isfinite(result.value))
      executor_->sum_over_ranks(VectorView{&result.non_finite_rows, 1});
    for (Index i = 0; given(options_->row_values) && i < rows(); ++i) {
      options_->row_values[i] = static_cast<T>(value_of(i).under(options_->reduction));
    }
    return result;
  }

 private:
  static constexpr auto count = static_cast<Index>(Kept::count);

  [[nodiscard]] Index rows() const { return plan_.weights.columns(); }

  [[nodiscard]] double weight(Index side, Index i) const {
    return plan_.share(side) * static_cast<double>(plan_.weights(side, i));
  }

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
    if (!is_weighted<S>(options)) {
      std::fill_n(weights, shape.rows, T{1});
      return;
    }
    for (Index i = 0; i < shape.rows; ++i) {
      weights[i] = static_cast<T>(row_weight(supervision, options, i));
    }
  }

  template <class Terms, class... U>
  auto sum_rows(const U*... entries) const {
    return executor_->sum_entries(rows(), OnBothSides<Terms>{plan_.of_batch.shares},
                                  plan_.weights.data(), plan_.weights.row(plan_.sides - 1).data(),
                                  entries...);
  }

  [[nodiscard]] const T* statistic(Index side, Index s) const {
    return plan_.statistics.row(side * count + s).data();
  }

  [[nodiscard]] RowValue value_of(Index i) const {
    RowValue value;
    for (Index side = 0; side < plan_.sides; ++side) {
      value.add(plan_.share(side), static_cast<double>(plan_.weights(side, i)),
                plan_.labels(side, i) >= 0, static_cast<double>(statistic(side, 0)[i]));
    }
    return value;
  }

  [[nodiscard]] double reduced(Index s) const {
    double total = 0;
    for (Index side = 0; side < plan_.sides; ++side) {
      if (plan_.share(side) == 0) continue;
      total += plan_.share(side) * executor_->sum_entries(rows(), WeightedValue{},
                                                          plan_.weights.row(side).data(),
                                                          statistic(side, s))[0];
    }
    return total / divisor_of(*options_, plan_.of_batch.total_weight);
  }

  [[nodiscard]] double counted(Index s) const { return sum_rows<CountedFlag>(statistic(0, s))[0]; }

  const E* executor_;
  const EvaluateOptions<T>* options_;
  Scratch<T> numbers_;
  Scratch<Index> partners_;
  ArrayPlan<T> plan_;
  Index weighted_rows_ = 0;
};

/// A `PlannedRows`, or what stands for one in the executor's memory space.
template <class Kept, class E, class S, class T>
auto plan_rows(const E& executor, const S& supervision, Shape shape,
               const EvaluateOptions<T, SpaceOf<E>>& options) {
  if constexpr (OnHost<E>) {
    return PlannedRows<E, T, Kept>{executor, supervision, shape, options};
  } else {
    return executor.template plan_rows<Kept>(supervision, shape, options);
  }
}

}  // namespace candor::detail
