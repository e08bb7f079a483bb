#pragma once

#include "candor/core/concepts.hpp"
#include "candor/core/metric.hpp"
#include "candor/core/neighbour_graph.hpp"

namespace candor {
namespace detail {

template <class E, class View>
void exact_graph(const E& executor, View features, Metric metric, Index k,
                 BasicNeighbourGraph<SpaceOf<E>>& graph) {
  E::ExactSearch::build_graph(executor, features, metric, k, graph);
}

}  // namespace detail

/// For `ExactIndex`.
struct ExactIndexOptions {
  Metric metric = Metric::cosine;
};

/// Finds the exact nearest neighbours, in time that grows with the square of the number of rows.
/// They are those of a brute-force search in double, but for ties within float rounding.
///
/// Features may be of any arithmetic type and layout, and are rounded to float. A NaN or an
/// infinity among them throws `InvalidArgument`, and leaves the graph as it was.
/// docs/design/algorithms.md has the method.
/// @code
/// const candor::ExactIndex index{{.metric = candor::Metric::euclidean}};
/// candor::NeighbourGraph graph;
/// index.build_graph(candor::par, features, 15, graph);
/// const auto set = index.prepare(candor::par, features);
/// set.query(candor::par, queries, 15, graph);
/// @endcode
class ExactIndex {
 public:
  /// On an `Mpi` executor it searches the rows of all ranks.
  static constexpr bool spans_ranks = true;

  ExactIndex() = default;
  explicit ExactIndex(ExactIndexOptions options) : options_{options} {}

  [[nodiscard]] const ExactIndexOptions& options() const { return options_; }

  /// Finds the `k` nearest other rows of each row of `features` (N x d), and resizes `graph` to
  /// hold them. If `graph` holds an earlier graph of as many rows, the search starts from it, which
  /// can save time and never changes the outcome.
  template <Executor E, MatrixLike Features>
  SearchReport build_graph(const E& executor, const Features& features, Index k,
                           BasicNeighbourGraph<typename E::Space>& graph) const {
    const auto view = detail::input_matrix(features);
    executor.together([&] {
      detail::check_search<E>("build_graph", "features", view, k);
      detail::exact_graph(executor, view, options_.metric, k, graph);
    });
    return {};
  }

  /// Returns a searchable copy of `features` (N x d). Its `query(executor, queries, k, graph)`
  /// finds the `k` nearest of these rows for each row of `queries`, and can be called any number of
  /// times.
  template <Executor E, MatrixLike Features>
  [[nodiscard]] typename E::ExactSearch prepare(const E& executor, const Features& features) const {
    const auto view = detail::input_matrix(features);
    detail::check_search<E>("prepare", "features", view, 0);
    return {executor, view, options_.metric};
  }

 private:
  ExactIndexOptions options_;
};

}  // namespace candor
