#pragma once

#include <algorithm>
#include <cstdint>

#include "candor/core/neighbour_graph.hpp"
#include "candor/cuda/neighbours/points.cuh"
#include "candor/cuda/neighbours/products.cuh"

namespace candor::detail {

/// A warp reads one query's row of a tile of products, and scores exactly each pair whose bound
/// beats the query's k-th best so far. Pairs come in the order of their ids, so ties go to the
/// lower one.
struct ScanTile {
  PointsView queries;
  PointsView set;
  bool among_themselves;
  Index first_query;
  Index first_point;
  MatrixView<const float> products;
  /// Each query's best so far, the best first. Only a warp's first lane touches them.
  MatrixView<std::int32_t> ids;
  MatrixView<float> scores;

  __device__ void operator()(Index row, Warp /*warp*/) const {
    const int lane = Warp::lane();
    const Index query = first_query + row;
    float least = __shfl_sync(whole_warp, lane == 0 ? scores(query, scores.columns() - 1) : 0, 0);
    for (Index first = 0; first < products.columns(); first += warp_size) {
      const Index own = first_point + first + lane;
      const bool eligible =
          first + lane < products.columns() && (!among_themselves || own != query);
      const float bound =
          eligible ? queries.bound(query, set, own, products(row, first + lane)) : least;
      for (unsigned open = __ballot_sync(whole_warp, bound > least); open != 0;) {
        const Index point = first_point + first + __ffs(static_cast<int>(open)) - 1;
        const float score = queries.score(query, set, point);
        if (score > least)
          least = __shfl_sync(whole_warp, lane == 0 ? insert(query, point, score) : 0, 0);
        open &= (open - 1) & __ballot_sync(whole_warp, bound > least);
      }
    }
  }

  /// Returns the new k-th best score.
  [[nodiscard]] __device__ float insert(Index query, Index point, float score) const {
    Index place = scores.columns() - 1;
    for (; place > 0 && scores(query, place - 1) < score; --place) {
      scores(query, place) = scores(query, place - 1);
      ids(query, place) = ids(query, place - 1);
    }
    scores(query, place) = score;
    ids(query, place) = static_cast<std::int32_t>(point);
    return scores(query, scores.columns() - 1);
  }
};

/// The workspace is one `tile` of products: 64 MB by default.
template <class E>
void search_on_device(const E& executor, PointsView queries, PointsView set, bool among_themselves,
                      Index k, DeviceNeighbourGraph& graph, Shape tile = {4096, 4096}) {
  const Index rows = queries.rows.rows();
  const Index points = set.rows.rows();
  graph.resize(rows, std::clamp<Index>(points - (among_themselves ? 1 : 0), 0, k));
  const auto ids = local(graph.neighbours.view());
  const auto scores = local(graph.similarities.view());
  if (scores.empty()) return;
  each_cell(executor.context(), shape_of(scores), [=] __device__(Index i, Index n) {
    ids(i, n) = -1;
    scores(i, n) = static_cast<float>(-infinity);
  });
  const DotProducts multiply{executor.stream()};
  const auto memory =
      executor.template scratch<float>(std::min(tile.rows, rows), std::min(tile.columns, points));
  for (Index i = 0; i < rows; i += tile.rows) {
    for (Index j = 0; j < points; j += tile.columns) {
      const MatrixView products{memory.data(), std::min(tile.rows, rows - i),
                                std::min(tile.columns, points - j)};
      multiply(queries.rows.slice(i, products.rows()), set.rows.slice(j, products.columns()),
               products);
      each_in_warp(executor.context(), products.rows(),
                   ScanTile{queries, set, among_themselves, i, j, products, ids, scores});
    }
  }
  const FeatureScale scale = set.scale;
  each_cell(executor.context(), shape_of(scores),
            [=] __device__(Index i, Index n) { scores(i, n) = scale.similarity(scores(i, n)); });
  executor.synchronize();
}

/// `ExactIndex` on a device, and what its `prepare` returns there.
template <class E>
class DeviceSearch {
 public:
  template <class T>
  DeviceSearch(const E& executor, MatrixView<const T, Device> features, Metric metric)
      : points_{executor, "features", features, {metric, 0}} {}

  template <class T>
  static void build_graph(const E& executor, MatrixView<const T, Device> features, Metric metric,
                          Index k, DeviceNeighbourGraph& graph) {
    const DeviceSearch search{executor, features, metric};
    search_on_device(executor, search.points_.view(), search.points_.view(), true, k, graph);
  }

  /// Each query's `k` nearest in the set.
  template <MatrixLike Queries>
  void query(const E& executor, const Queries& queries, Index k,
             DeviceNeighbourGraph& graph) const {
    const auto view = input_matrix(queries);
    const PointsView set = points_.view();
    check_search<E>("query", "queries", view, k);
    if (set.rows.rows() > 0)
      check_shape("query", "queries", view, {view.rows(), set.rows.columns()});
    const DevicePoints asking{executor, "queries", view, set.scale};
    search_on_device(executor, asking.view(), set, false, k, graph);
  }

 private:
  DevicePoints points_;
};

}  // namespace candor::detail
