#pragma once

#include <cmath>
#include <string_view>

#include "candor/core/concepts.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/core/reductions.hpp"
#include "candor/core/value_checks.hpp"

// What the users of a graph refuse, since an index may be anyone's. The executor looks for a fault,
// and only then does the host look at it.
namespace candor::detail {

template <class I, class E>
constexpr void require_index() {
  static_assert(FeatureIndex<I, E>,
                "candor: a FeatureIndex has build_graph(executor, features, k, NeighbourGraph&)");
  check_index_spans<I, E>();
}

/// It is safe to read: a row for each own sample, ids below `samples`, and finite similarities.
template <class E>
void check_graph(const E& executor, std::string_view where,
                 const BasicNeighbourGraph<SpaceOf<E>>& graph, Index samples) {
  const Shape shape{executor.own_rows(samples).count, graph.neighbours.columns()};
  check_shape(where, "the graph's neighbours", graph.neighbours.view(), shape);
  check_shape(where, "the graph's similarities", graph.similarities.view(), shape);
  const std::int32_t* ids = graph.neighbours.data();
  const float* similarities = graph.similarities.data();
  const Index faults =
      executor.reduce(shape.rows * shape.columns, 1, Index{0}, Add{}, [=] CANDOR_KERNEL(Index n) {
        return Index{is_index(ids[n], samples) ? 0 : 1} + (std::isfinite(similarities[n]) ? 0 : 1);
      });
  if (faults == 0) return;
  const NeighbourGraph& seen = in_space<Host>(executor, graph);
  check_values(where, "neighbours", seen.neighbours.view(),
               {'[', 0, static_cast<double>(samples), ')'});
  check_values(where, "similarities", seen.similarities.view(), finite);
}

/// It is also what `build_graph` promises, and its similarities are cosines if they are taken for
/// such.
template <class E>
void check_built_graph(const E& executor, const BasicNeighbourGraph<SpaceOf<E>>& graph,
                       Index samples, bool as_cosines = false) {
  constexpr std::string_view where = "the FeatureIndex";
  const Shard own = executor.own_rows(samples);
  if (own.count > 0 && graph.neighbours.rows() == 0) {
    fail(where, "build_graph left the graph empty: it must take it by reference, and resize it");
  }
  check_graph(executor, where, graph, samples);
  const auto ids = graph.neighbours.view();
  const auto similarities = graph.similarities.view();
  // The lowest of 4 times a row's number plus its kind of fault.
  const Index none = 4 * own.count;
  const Index fault =
      executor.reduce(own.count, ids.columns(), none, Smaller{}, [=] CANDOR_KERNEL(Index i) {
        for (Index n = 0; n < ids.columns(); ++n) {
          if (ids(i, n) == own.first + i) return 4 * i;
          if (n > 0 && similarities(i, n) > similarities(i, n - 1)) return 4 * i + 1;
        }
        for (Index n = 0; as_cosines && n < ids.columns(); ++n) {
          if (std::abs(similarities(i, n)) >= 1.001F) return 4 * i + 2;
        }
        return none;
      });
  if (fault == none) return;
  if (fault % 4 == 0) fail(where, "row ", fault / 4, " is its own neighbour");
  if (fault % 4 == 1) {
    fail(where, "the similarities of row ", fault / 4,
         " rise, but must fall: give minus a distance");
  }
  fail(where, "its similarities are no cosines, so temperature and own_similarity must be set");
}

}  // namespace candor::detail
