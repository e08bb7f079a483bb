#include "cuda/rig.cuh"
#include "manual/cuda.hpp"
#include "support/neighbours.hpp"

namespace test {
namespace {

using candor::DeviceNeighbourGraph;
using candor::ExactIndex;

constexpr std::array metrics{Metric::cosine, Metric::inner_product, Metric::euclidean};

template <class T = float>
NeighbourGraph graph_of(const Matrix<T>& rows, Index k, Metric metric = Metric::cosine) {
  DeviceNeighbourGraph graph;
  ExactIndex{{metric}}.build_graph(gpu(), to_device(gpu(), rows), k, graph);
  return to_host(gpu(), graph);
}

TEST_CASE("a device finds the neighbours of a brute-force search, in any tiles", "[sanitize]") {
  STATIC_REQUIRE(candor::FeatureIndex<ExactIndex, Cuda> &&
                 candor::FeatureIndex<candor::AutoIndex, Cuda>);
  const std::string kind = GENERATE("clustered", "duplicated", "near-tied", "low-rank", "isotropic",
                                    "collapsed", "lattice", "uneven");
  const Matrix<float> rows = make_rows(kind, 90, 37);
  const auto features = to_device(gpu(), rows);
  for (const Metric metric : metrics) {
    CAPTURE(kind, metric);
    const NeighbourGraph whole = graph_of(rows, 5, metric);
    check_neighbours(whole, metric, 5, rows);
    const candor::detail::DevicePoints points{gpu(), "features", features.view(), {metric, 0}};
    DeviceNeighbourGraph tiled;
    candor::detail::search_on_device(gpu(), points.view(), points.view(), true, 5, tiled, {40, 35});
    CHECK(to_host(gpu(), tiled) == whole);
  }
}

TEST_CASE("a device lists as many neighbours as exist, for rows and for queries") {
  const Matrix<float> queries = make_rows("isotropic", 3, 4, 1);
  for (const Metric metric : metrics) {
    for (const auto& size : {std::pair{50, 40}, {3, 5}, {1, 5}, {0, 5}, {3, 0}}) {
      const Matrix<float> rows = make_rows("isotropic", size.first, 4);
      check_neighbours(graph_of(rows, size.second, metric), metric, size.second, rows);
      DeviceNeighbourGraph graph;
      ExactIndex{{metric}}
          .prepare(gpu(), to_device(gpu(), rows))
          .query(gpu(), to_device(gpu(), queries), size.second, graph);
      check_neighbours(to_host(gpu(), graph), metric, size.second, rows, &queries);
    }
  }
}

TEST_CASE("a device breaks ties, and treats zeros and scales, as the CPU does") {
  CHECK(flat(graph_of({{1, 0}, {1, 0}, {0, 1}}, 1).neighbours) == std::vector<double>{1, 0, 0});
  const NeighbourGraph zeros = graph_of({{1, 0}, {0, 0}, {-1, 0}, {0, 0}}, 3);
  CHECK(zeros.neighbours == Matrix<std::int32_t>{{1, 3, 2}, {0, 2, 3}, {1, 3, 0}, {0, 1, 2}});
  CHECK(zeros.similarities == Matrix<float>{{0, 0, -1}, {0, 0, 0}, {0, 0, -1}, {0, 0, 0}});
  CHECK(flat(graph_of(Matrix<float>(200, 3, 1), 2).neighbours.row(199)) ==
        std::vector<double>{0, 1});

  Matrix<double> rows{make_rows("isotropic", 50, 5)};
  const NeighbourGraph expected = graph_of(rows, 4);
  for (Index at = 0; at < 250; ++at) rows.data()[at] *= at / 5 % 2 == 0 ? 1e-200 : 1e200;
  CHECK(graph_of(rows, 4).neighbours == expected.neighbours);
  check_refused([&] { return graph_of(rows, 4, Metric::euclidean); }, "features[0] has the length");
}

TEST_CASE("a device refuses features that are not finite, and keeps the graph") {
  Matrix<float> rows = make_rows("isotropic", 9, 3);
  const NeighbourGraph before = graph_of(rows, 2);
  DeviceNeighbourGraph graph = to_device(gpu(), before);
  for (const auto& bad :
       {std::pair{nan, "features[7][1] is nan"}, {-inf, "features[7][1] is -inf"}}) {
    rows(7, 1) = static_cast<float>(bad.first);
    check_refused(
        [&] { return candor::AutoIndex{}.build_graph(gpu(), to_device(gpu(), rows), 2, graph); },
        bad.second);
  }
  CHECK(to_host(gpu(), graph) == before);
}

}  // namespace
}  // namespace test
