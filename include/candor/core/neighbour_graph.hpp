#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>
#include <tuple>

#include "candor/core/checks.hpp"
#include "candor/core/matrix.hpp"
#include "candor/core/metric.hpp"
#include "candor/core/on_progress.hpp"

namespace candor {

/// The k nearest neighbours of each sample, as an index's `build_graph` writes them. Row `i` lists
/// those of sample `i`, the most similar first and ties by lower id. Where fewer other samples
/// exist than were asked for, there are fewer columns.
template <class Space>
struct BasicNeighbourGraph {
  /// N x k: the neighbours' ids.
  Matrix<std::int32_t, Space> neighbours;
  /// N x k: their similarities to the row's sample, under the index's `Metric`.
  Matrix<float, Space> similarities;

  void resize(Index rows, Index k) {
    neighbours.resize(rows, k);
    similarities.resize(rows, k);
  }

  friend bool operator==(const BasicNeighbourGraph&, const BasicNeighbourGraph&) = default;

  /// @cond
  static auto state(auto& self) { return std::tie(self.neighbours, self.similarities); }
  /// @endcond
};

/// A graph on the host.
using NeighbourGraph = BasicNeighbourGraph<Host>;
/// A graph on a device.
using DeviceNeighbourGraph = BasicNeighbourGraph<Device>;

/// Whether a search is sure to find every neighbour.
enum class SearchKind : std::uint8_t { exact, approximate };

/// How a graph was found.
struct SearchReport {
  SearchKind kind = SearchKind::exact;
  /// The share of the true neighbours that the graph has, as estimated on a sample of its rows, and
  /// the standard error of that estimate.
  double recall = 1;
  double standard_error = 0;

  /// Whether the recall is `wanted` or more, with two standard errors to spare.
  [[nodiscard]] bool reaches(double wanted) const { return recall - 2 * standard_error >= wanted; }

  friend bool operator==(const SearchReport&, const SearchReport&) = default;
};

namespace detail {

/// What an index asks of an executor's approximate search.
struct DescentGoal {
  Metric metric;
  double recall;
  std::uint64_t seed;
  /// It starts no round once it has compared this many pairs.
  double max_pairs;
  /// The most links that a row may get in the search. Each takes about 20 bytes.
  Index max_degree;
  /// Is told the share of `max_pairs` that it has compared.
  OnProgress on_progress{};
  /// If given, it is told how many more pairs the search expects to compare, and may end it.
  std::function<bool(double)> is_worth{};
};

/// How many rows without a miss it takes to show `recall`, by the rule of three.
inline double rows_to_show(double recall) { return recall < 1 ? 3 / (1 - recall) : infinity; }

/// Up to here, the rounding of a float sum over a row stays a small part of it.
inline constexpr Index max_dimensions = Index{1} << 18;

/// What every index refuses, the features' values aside.
template <class Executor, class View>
void check_search(std::string_view where, std::string_view name, View features, Index k) {
  check_space<Executor>(features);
  checked(where, "k", k, non_negative);
  checked(where, "the number of rows", features.rows(),
          {'[', 0, std::numeric_limits<std::int32_t>::max(), ')'});
  if (features.rows() > 0) {
    checked(where, "the number of columns", features.columns(), {'[', 1, max_dimensions, ']'});
  }
  check_shape(where, name, features, shape_of(features));
}

}  // namespace detail
}  // namespace candor
