#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "candor/core/plain_loop.hpp"
#include "candor/core/top_entries.hpp"
#include "candor/estimation/detail/columns.hpp"
#include "candor/math/exponential.hpp"

namespace candor::detail {

/// How the scores of a row's rest are spread. Its one score is exact under the weight 1, but under
/// another the likeliest of its classes count for more or for less.
///
/// Their distances below the least listed score are taken to have a gamma distribution. Its scale
/// follows from the rest's own score. Its `shape` is measured, or that of the tail of normal
/// scores.
struct RestSpread {
  Index column;
  Index ranked;
  double shape;
  /// Of the distances. Scores have a floor, so the mean distance is kept below `deepest`.
  double widest;

  static RestSpread of(Columns columns) {
    const auto listed = static_cast<double>(columns.lists.columns());
    if (!columns.listed()) return {};
    constexpr double deepest = 24;
    const double shape = columns.rest_shape > 0
                             ? columns.rest_shape
                             : 0.65 * std::log(static_cast<double>(columns.shares.size()) / listed);
    return {columns.lists.columns(), columns.ranked, shape, shape * std::log1p(deepest / shape)};
  }

  /// The rest's distance below the least listed score, and the distribution's scale.
  template <class Row>
  [[nodiscard]] CANDOR_HOST_DEVICE auto gap_and_scale(const Row& row,
                                                      typename Row::Array scores) const {
    const auto least =
        -row.max([&](const auto& j) { return select(j.number < ranked, -scores[j], -infinity); });
    const auto own =
        row.sum([&](const auto& j) { return select(j.number == column, scores[j], 0); });
    return gap_and_scale(ranked > 0 ? least - own : 0);
  }

  template <class B>
  [[nodiscard]] CANDOR_HOST_DEVICE auto gap_and_scale(Lanes<B> distance) const {
    const auto gap = min(max(distance, 0), widest);
    return std::array{gap, exp_bounded(gap / shape) - 1};
  }

  /// What the rest's logit needs beside its weighted score, given those two times the weight.
  template <class B>
  [[nodiscard]] CANDOR_HOST_DEVICE Lanes<B> shift(Lanes<B> gap, Lanes<B> scale) const {
    return gap - shape * log1p_bounded(scale);
  }
};

/// Writes the gap and the true shift of one row in each `step` of N x K probabilities.
template <class T>
struct RestShiftKernel {
  /// Overconfidence and heavy noise lead to about this weight.
  static constexpr double weight = 0.2;

  MatrixView<const T> dense;
  Columns columns;
  const double* shares;
  Index step;
  MatrixView<double> found;

  CANDOR_HOST_DEVICE void operator()(Index n) const {
    const Index i = n * step;
    const auto ratio = [&](Index k) {
      return static_cast<double>(dense(i, k)) / std::max(shares[k], 1e-30) + least_ratio;
    };
    double least = infinity;
    for (Index j = 0; j < columns.ranked; ++j) least = std::min(least, ratio(columns.lists(i, j)));
    double size = 0;
    double plain = 0;
    double tempered = 0;
    for (Index k = 0; k < dense.columns(); ++k) {
      if (columns.column_of(i, k) < columns.lists.columns()) continue;
      size += shares[k];
      plain += shares[k] * ratio(k);
      tempered += shares[k] * std::exp(weight * std::log(ratio(k)));
    }
    // A class's chance can be 0 in every row, and a rest can have only such classes.
    if (!(size > 0)) least = size = plain = tempered = 1;
    found(n, 0) = std::log(least * size / plain);
    found(n, 1) = std::log(tempered / size) - weight * std::log(plain / size);
  }
};

/// The shape under which the rests of a sample of the rows have their true shift on average. A
/// wrong one would favour a low weight or a high one, and so overlap or noise. `class_sizes` are
/// the table's column means, in the executor's memory.
template <class E, class T>
double measured_shape(const E& executor, MatrixView<const T, SpaceOf<E>> dense, Columns columns,
                      const double* class_sizes) {
  using One = Lanes<OneLane<double>>;
  constexpr double weight = RestShiftKernel<T>::weight;
  const Index rows =
      std::min(dense.rows(), std::clamp<Index>((Index{1} << 17) / dense.columns(), 32, 256));
  Matrix<double, SpaceOf<E>> memory(rows, 2);
  executor.for_each(
      rows,
      RestShiftKernel<T>{local(dense), columns, class_sizes, dense.rows() / rows, local(memory)},
      16 * dense.columns());
  const Matrix<double> found = in_space<Host>(executor, std::move(memory));

  // The shift falls with the shape, until the gaps meet their bound.
  double shape = 50;
  for (double least_excess = infinity;; shape = columns.rest_shape) {
    columns.rest_shape = 0.93 * shape;
    const RestSpread rest = RestSpread::of(columns);
    double excess = 0;
    for (Index n = 0; n < rows; ++n) {
      const auto [gap, scale] = rest.gap_and_scale(One{found(n, 0)});
      excess += rest.shift(weight * gap, weight * scale).raw - found(n, 1);
    }
    if (!(std::abs(excess) < least_excess) || shape < 0.5) return shape;
    least_excess = std::abs(excess);
  }
}

/// The same for a constructor, which has no executor.
template <class T>
double measured_shape(MatrixView<const T> dense, Columns columns) {
  std::vector<double> sizes(static_cast<std::size_t>(dense.columns()));
  const double per_row = 1 / static_cast<double>(dense.rows());
  for (Index i = 0; i < dense.rows(); ++i) {
    each_entry(dense.row(i), [&](Index k, T chance) {
      VectorView{sizes}[k] += per_row * static_cast<double>(chance);
    });
  }
  return measured_shape(PlainLoop{}, dense, columns, sizes.data());
}

}  // namespace candor::detail
