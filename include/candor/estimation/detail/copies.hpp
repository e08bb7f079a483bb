#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "candor/estimation/label_shares.hpp"
#include "candor/estimation/neighbour_predictor.hpp"

// Which rows are one record that was entered several times, perhaps with small changes.
namespace candor::detail {

/// The most rows that can be near copies of one row, without being identical to each other.
inline constexpr Index max_near_copies = 20;

CANDOR_NOINLINE inline RowGroups identical_rows(const Matrix<float>& points) {
  const auto row = [&](Index i) {
    return std::span{&points(i, 0), static_cast<std::size_t>(points.columns())};
  };
  std::vector<Index> order(static_cast<std::size_t>(points.rows()));
  std::iota(order.begin(), order.end(), 0);
  std::vector<Index> ids = order;
  std::ranges::sort(order, std::ranges::lexicographical_compare, row);
  for (Index first = order.front(); const Index i : order) {
    VectorView{ids}[i] = first = std::ranges::equal(row(first), row(i)) ? first : i;
  }
  return RowGroups{points.rows(), ids};
}

/// Whether each set of identical rows is a common value, such as columns of a few categories have.
/// Its rows are then separate records. That is so if independent columns would give such a row by
/// chance, or if it holds over a twentieth of all rows and more than near copies can be.
CANDOR_NOINLINE inline std::vector<bool> common_values(const Matrix<float>& points,
                                                       const RowGroups& identical) {
  const auto rows = static_cast<double>(points.rows());
  std::vector<double> expected(static_cast<std::size_t>(identical.size()), rows);
  std::vector<float> column;
  for (Index j = 0; j < points.columns() && identical.size() < points.rows(); ++j) {
    column.clear();
    for (Index i = 0; i < points.rows(); ++i) column.push_back(points(i, j));
    std::ranges::sort(column);
    bool open = false;
    for (Index set = 0; set < identical.size(); ++set) {
      double& count = VectorView{expected}[set];
      if (identical[set].size() == 1 || count < 1) continue;
      const auto same = std::ranges::equal_range(column, points(identical[set].front(), j));
      count *= static_cast<double>(same.size()) / rows;
      open = true;
    }
    if (!open) break;
  }
  std::vector<bool> common;
  for (Index set = 0; set < identical.size(); ++set) {
    const Index size = std::ssize(identical[set]);
    common.push_back(size > 1 && (VectorView{expected}[set] >= 1 ||
                                  size > std::max(points.rows() / 20, max_near_copies)));
  }
  return common;
}

inline double squared_gap(const float* a, const float* b, Index size) {
  // Separate sums let the compiler use SIMD.
  std::array<float, 16> sums{};
  Index j = 0;
  while (j + std::ssize(sums) <= size) {
    for (float& sum : sums) {
      sum += (a[j] - b[j]) * (a[j] - b[j]);
      ++j;
    }
  }
  for (; j < size; ++j) sums[0] += (a[j] - b[j]) * (a[j] - b[j]);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// The most of a row's neighbours that lie within a third of the distance to the next one.
CANDOR_NOINLINE inline std::vector<Index> before_a_gap(const Matrix<float>& points,
                                                       std::span<const Index> rows, Index place,
                                                       VectorView<const std::int32_t> neighbours) {
  std::vector<std::pair<double, Index>> squares;
  const float* const own = &points(VectorView{rows}[place], 0);
  for (Index n = 0; n < neighbours.size(); ++n)
    prefetch(&points(VectorView{rows}[neighbours[n]], 0));
  for (Index n = 0; n < neighbours.size(); ++n) {
    const float* const other = &points(VectorView{rows}[neighbours[n]], 0);
    squares.emplace_back(squared_gap(own, other, points.columns()), neighbours[n]);
  }
  std::ranges::sort(squares);
  std::size_t count = 0;
  for (std::size_t n = 1; n < squares.size(); ++n) {
    if (9 * squares[n - 1].first < squares[n].first) count = n;
  }
  std::vector<Index> near;
  near.reserve(count);
  for (std::size_t n = 0; n < count; ++n) near.push_back(squares[n].second);
  return near;
}

/// Whether these rows hold most of some class's labels. They are then a small, tight class.
inline bool is_a_class(std::span<const Index> rows, const LabelShares& given,
                       const std::vector<double>& class_shares) {
  std::vector<double> counts(class_shares.size());
  for (const Index i : rows) {
    if (!given.is_labelled(i)) continue;
    given.each(i, [&](Index k, double share) { VectorView{counts}[k] += share; });
  }
  const Index top = std::ranges::max_element(counts) - counts.begin();
  return 2 * VectorView{counts}[top] >
         VectorView{class_shares}[top] * static_cast<double>(given.labelled().size());
}

/// Finds the `copies` of the `points`. It keeps the `graph` that this takes.
template <class E, class Search>
void find_copies(const E& executor, TrainingPoints& rows, const LabelShares& given, Search& index) {
  const Matrix<float>& points = rows.points;
  const RowGroups identical = identical_rows(points);
  const std::vector<bool> common = common_values(points, identical);
  const auto is_common = [&](Index set) { return common[static_cast<std::size_t>(set)]; };
  const std::vector<Index> distinct = identical.first_rows();
  // Near copies are the easiest neighbours to find.
  const KnownGraph& graph = rows.graph =
      graph_among(executor, points, distinct, max_near_copies + 1, index, 500);
  std::vector<std::vector<Index>> near(distinct.size());
  executor.for_each(
      identical.size(),
      [&](Index set) {
        VectorView{near}[set] = before_a_gap(points, distinct, set, graph.neighbours.row(set));
      },
      max_near_copies * points.columns());

  DisjointSets sets{points.rows()};
  for (Index set = 0; set < identical.size(); ++set) {
    if (is_common(set)) continue;
    for (const Index i : identical[set]) sets.merge(i, identical[set].front());
    for (const Index other : VectorView{near}[set]) {
      if (!is_common(other)) sets.merge(identical[set].front(), identical[other].front());
    }
  }
  std::vector<Index> ids = std::move(sets).names();
  const RowGroups close{points.rows(), ids};

  for (Index set = 0; set < close.size(); ++set) {
    if (close[set].size() == 1 || !is_a_class(close[set], given, given.class_shares())) continue;
    for (const Index i : close[set]) VectorView{ids}[i] = identical[identical.of(i)].front();
  }
  rows.copies = RowGroups{points.rows(), ids};
}

}  // namespace candor::detail
