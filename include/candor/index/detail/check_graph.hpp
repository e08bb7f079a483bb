#pragma once

#include <string_view>

#include "candor/core/concepts.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/core/ranks.hpp"
#include "candor/core/value_checks.hpp"

// What the users of a graph refuse, since an index may be anyone's.
namespace candor::detail {

template <class I, class E>
constexpr void require_index() {
  static_assert(FeatureIndex<I, E>,
                "candor: a FeatureIndex has build_graph(executor, features, k, NeighbourGraph&)");
  check_index_spans<I, E>();
}

/// It is safe to read: a row for each own sample, ids below `samples`, and finite similarities.
template <class E>
void check_graph(const E& executor, std::string_view where, const NeighbourGraph& graph,
                 Index samples) {
  const Shape shape{own_rows(executor, samples).count, graph.neighbours.columns()};
  check_shape(where, "the graph's neighbours", graph.neighbours.view(), shape);
  check_shape(where, "the graph's similarities", graph.similarities.view(), shape);
  if (!all_indices(VectorView{graph.neighbours.data(), shape.rows * shape.columns}, samples)) {
    check_values(where, "neighbours", graph.neighbours.view(),
                 {'[', 0, static_cast<double>(samples), ')'});
  }
  if (!executor.all_of(graph.similarities.view(), [](auto x) { return is_finite(x); })) {
    check_values(where, "similarities", graph.similarities.view(), finite);
  }
}

/// It is also what `build_graph` promises.
template <class E>
void check_built_graph(const E& executor, const NeighbourGraph& graph, Index samples) {
  constexpr std::string_view where = "the FeatureIndex";
  const auto [first, count] = own_rows(executor, samples);
  if (count > 0 && graph.neighbours.rows() == 0) {
    fail(where, "build_graph left the graph empty: it must take it by reference, and resize it");
  }
  check_graph(executor, where, graph, samples);
  for (Index i = 0; i < count; ++i) {
    for (Index n = 0; n < graph.neighbours.columns(); ++n) {
      if (graph.neighbours(i, n) == first + i) fail(where, "row ", i, " is its own neighbour");
      if (n > 0 && graph.similarities(i, n) > graph.similarities(i, n - 1)) {
        fail(where, "the similarities of row ", i, " rise, but must fall: give minus a distance");
      }
    }
  }
}

}  // namespace candor::detail
