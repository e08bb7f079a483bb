#pragma once

#include <algorithm>
#include <cstdint>

#include "candor/core/concepts.hpp"
#include "candor/core/metric.hpp"
#include "candor/core/neighbour_graph.hpp"

namespace candor {

/// For `ApproximateIndex`.
struct ApproximateIndexOptions {
  Metric metric = Metric::cosine;
  /// In (0, 1]: the share of the true neighbours to find.
  double recall = 0.98;
  std::uint64_t seed = 0;
};

namespace detail {

inline double pairs_among(Index rows) {
  return static_cast<double>(rows) * static_cast<double>(rows - 1) / 2;
}

template <class E, class View>
SearchReport approximate_graph(const E& executor, View features, Index k, const DescentGoal& goal,
                               NeighbourGraph& graph) {
  return E::Descent::build_graph(executor, features, k, goal, graph);
}

}  // namespace detail

/// Finds most of each row's nearest neighbours, in time that grows little faster than the number of
/// rows.
///
/// It measures its recall on a sample of the rows, and works until that is as high as the options
/// ask. Features are as for `ExactIndex`, and each similarity that it lists is exact. It runs on
/// `seq` and `par`, and answers no queries. docs/design/algorithms.md has the method.
/// @code
/// const candor::ApproximateIndex index{{.recall = 0.95}};
/// candor::NeighbourGraph graph;
/// const bool good = index.build_graph(candor::par, features, 15, graph).reaches(0.95);
/// @endcode
class ApproximateIndex {
 public:
  ApproximateIndex() = default;
  explicit ApproximateIndex(ApproximateIndexOptions options) : options_{options} {
    detail::checked("ApproximateIndex", "recall", options.recall, detail::positive_fraction);
  }

  [[nodiscard]] const ApproximateIndexOptions& options() const { return options_; }

  /// Finds `k` near other rows for each row of `features` (N x d), and resizes `graph` to hold
  /// them. It starts from `graph` if that is an earlier graph of as many rows. Returns the
  /// estimated recall, which falls short of the one asked for if the data has no structure.
  template <Executor E, MatrixLike Features>
  SearchReport build_graph(const E& executor, const Features& features, Index k,
                           NeighbourGraph& graph) const {
    detail::check_index_spans<ApproximateIndex, E>();
    const auto view = detail::input_matrix(features);
    detail::check_search<E>("build_graph", "features", view, k);
    // Few rows meet again and again, and are soon done all the same.
    constexpr double least_budget = 1e8;
    constexpr Index max_degree = 256;
    const double budget = std::max(detail::pairs_among(view.rows()), least_budget);
    return detail::approximate_graph(
        executor, view, k, {options_.metric, options_.recall, options_.seed, budget, max_degree},
        graph);
  }

 private:
  ApproximateIndexOptions options_;
};

}  // namespace candor
