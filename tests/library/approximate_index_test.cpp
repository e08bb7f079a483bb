#include <numeric>
#include <span>

#include <oneapi/tbb/global_control.h>

#include "support/index_concept.hpp"

namespace test {
namespace {

using candor::ApproximateIndex;
using candor::AutoIndex;
using candor::SearchKind;
using candor::SearchReport;

/// Fails unless each row lists distinct others in order, at the similarity that `exact` has for
/// them. Returns the share that are as similar as the exact last one.
double recall_of(const NeighbourGraph& graph, const Matrix<float>& rows, Index k,
                 Metric metric = Metric::cosine) {
  NeighbourGraph exact;
  candor::ExactIndex{{metric}}.build_graph(candor::par, rows, k, exact);
  k = exact.neighbours.columns();
  REQUIRE(graph.neighbours.rows() == rows.rows());
  REQUIRE(graph.neighbours.columns() == k);
  Index hits = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    const std::span ids{&graph.neighbours(i, 0), static_cast<std::size_t>(k)};
    for (Index n = 0; n < k; ++n) {
      const Index id = graph.neighbours(i, n);
      const float similarity = graph.similarities(i, n);
      bool sound = id >= 0 && id < rows.rows() && id != i && std::ranges::count(ids, id) == 1 &&
                   similarity <= exact.similarities(i, n) &&
                   (n == 0 || similarity <= graph.similarities(i, n - 1));
      for (Index m = 0; m < k; ++m) {
        sound &= exact.neighbours(i, m) != id || exact.similarities(i, m) == similarity;
      }
      if (!sound) {
        FAIL("neighbour " << n << " of row " << i << " is " << id << " at " << similarity);
      }
      hits += similarity >= exact.similarities(i, k - 1) ? 1 : 0;
    }
  }
  return static_cast<double>(hits) / static_cast<double>(rows.rows() * k);
}

TEST_CASE("AutoIndex is a FeatureIndex", "[index]") {
  check_index_concept([](Metric metric) { return AutoIndex{{.metric = metric}}; }, 1e-6);
}

TEST_CASE("the approximate graph has the recall that it reports, on every kind of data",
          "[index][slow]") {
  const auto kind = GENERATE(as<std::string>{}, "clustered", "duplicated", "near-tied", "low-rank",
                             "isotropic", "collapsed", "lattice", "uneven");
  const Metric metric = GENERATE(Metric::cosine, Metric::inner_product, Metric::euclidean);
  CAPTURE(kind, metric);
  const Matrix<float> rows = make_rows(kind, 3001, 21);
  NeighbourGraph graph;
  const SearchReport report =
      ApproximateIndex{{.metric = metric}}.build_graph(candor::par, rows, 15, graph);
  CHECK(report.kind == SearchKind::approximate);
  CHECK(report.reaches(0.98));
  const double recall = recall_of(graph, rows, 15, metric);
  CHECK(recall >= 0.98);
  CHECK(std::abs(report.recall - recall) < 0.015);
}

TEST_CASE("rounding hides no neighbour, so rows that all meet get the exact graph", "[index]") {
  const auto kind = GENERATE(as<std::string>{}, "clustered", "near-tied", "collapsed", "uneven");
  const Metric metric = GENERATE(Metric::cosine, Metric::inner_product, Metric::euclidean);
  const Index columns = GENERATE(3, 130);
  CAPTURE(kind, metric, columns);
  const Matrix<float> rows = make_rows(kind, 200, columns);
  NeighbourGraph graph;
  ApproximateIndex{{.metric = metric}}.build_graph(candor::seq, rows, 15, graph);
  CHECK(recall_of(graph, rows, 15, metric) == 1);
}

TEST_CASE("a lower recall is reached sooner, and is estimated as well", "[index][slow]") {
  const Matrix<float> rows = make_rows("isotropic", 12'000, 24);
  NeighbourGraph graph;
  const SearchReport report =
      ApproximateIndex{{.recall = 0.5}}.build_graph(candor::par, rows, 10, graph);
  const double recall = recall_of(graph, rows, 10);
  CHECK(recall > 0.5);
  CHECK(recall < 0.9);
  CHECK(std::abs(report.recall - recall) < 3 * report.standard_error);
  CHECK(report.standard_error < 0.02);
}

TEST_CASE("the approximate search takes any number of rows and any k", "[index]") {
  const auto [count, k] = GENERATE(table<Index, Index>(
      {{2, 5}, {3, 1}, {17, 16}, {18, 15}, {385, 1}, {500, 499}, {1500, 33}, {1500, 100}}));
  CAPTURE(count, k);
  const Matrix<float> rows = make_rows("clustered", count, 5);
  NeighbourGraph graph;
  ApproximateIndex{}.build_graph(candor::par, rows, k, graph);
  CHECK(recall_of(graph, rows, k) >= 0.98);
  for (const auto& [few, wanted] : {std::pair{0, 3}, {1, 3}, {4, 0}}) {
    CHECK(
        ApproximateIndex{}.build_graph(candor::par, Matrix<float>(few, 2), wanted, graph).recall ==
        1);
    CHECK(graph.neighbours == Matrix<std::int32_t>(few, 0));
  }
}

TEST_CASE("the approximate search starts from an earlier graph, and trusts none of it",
          "[index][slow]") {
  const Matrix<float> rows = make_rows("isotropic", 5000, 24);
  NeighbourGraph exact;
  candor::ExactIndex{}.build_graph(candor::par, rows, 15, exact);
  NeighbourGraph graph = exact;
  ApproximateIndex{{.recall = 0.5}}.build_graph(candor::par, rows, 15, graph);
  CHECK((graph == exact));

  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index n = 0; n < 15; ++n) {
      graph.neighbours(i, n) =
          std::array{-1, 1 << 30, static_cast<int>(i), 7}[static_cast<std::size_t>(n % 4)];
      graph.similarities(i, n) = 1e30F;
    }
  }
  ApproximateIndex{}.build_graph(candor::par, rows, 15, graph);
  CHECK(recall_of(graph, rows, 15) >= 0.98);
}

TEST_CASE("the approximate graph follows its seed, and not the threads", "[index][slow]") {
  const Matrix<float> rows = make_rows(GENERATE("isotropic", "uneven"), 6000, 24);
  const ApproximateIndex index{{.metric = Metric::euclidean}};
  const tbb::global_control allow{tbb::global_control::max_allowed_parallelism, 8};
  NeighbourGraph expected;
  const SearchReport report = index.build_graph(candor::seq, rows, 15, expected);
  NeighbourGraph graph;
  for (const int threads : {2, 8}) {
    tbb::task_arena arena{threads};
    CHECK(index.build_graph(candor::Parallel{arena}, rows, 15, graph = {}) == report);
    CHECK((graph == expected));
  }
  ApproximateIndex{{.metric = Metric::euclidean, .seed = 1}}.build_graph(candor::par, rows, 15,
                                                                         graph = {});
  CHECK((graph != expected));
}

TEST_CASE("identical rows do not hold the approximate search up", "[index][slow]") {
  const float value = GENERATE(0.0F, 2.0F);
  NeighbourGraph graph;
  CHECK(ApproximateIndex{}
            .build_graph(candor::par, Matrix<float>(20'000, 8, value), 3, graph)
            .recall == 1);
  CHECK(graph.similarities == Matrix<float>(20'000, 3, value / 2));
}

TEST_CASE("the approximate search refuses bad input, and leaves the graph as it was", "[index]") {
  Matrix<float> rows = make_rows("isotropic", 9, 3);
  NeighbourGraph graph;
  ApproximateIndex{}.build_graph(candor::par, rows, 2, graph);
  const NeighbourGraph before = graph;
  check_refused([&] { ApproximateIndex{}.build_graph(candor::par, rows, -1, graph); }, "k is -1");
  rows(7, 1) = static_cast<float>(nan);
  check_refused([&] { ApproximateIndex{}.build_graph(candor::par, rows, 2, graph); },
                "features[7][1] is nan");
  CHECK(graph == before);
  check_refused([] { return ApproximateIndex{{.recall = 0}}; }, "recall is 0");
  check_refused([] { return AutoIndex{{.recall = 98}}; }, "recall is 98");
  check_refused([] { return AutoIndex{{.max_exact_rows = -1}}; }, "max_exact_rows is -1");
}

TEST_CASE("AutoIndex says which search it chose", "[index][slow]") {
  const Matrix<float> easy = make_rows("isotropic", 100'000, 3);
  NeighbourGraph graph;
  const auto kind_for = [&](const candor::AutoIndexOptions& options, const Matrix<float>& rows) {
    const SearchKind kind = AutoIndex{options}.build_graph(candor::par, rows, 10, graph = {}).kind;
    CHECK(recall_of(graph, rows, 10) >= (kind == SearchKind::exact ? 1 : 0.98));
    return kind;
  };
  CHECK(kind_for({.max_exact_rows = 100'000}, easy) == SearchKind::exact);
  CHECK(kind_for({.max_exact_rows = 99'999}, easy) == SearchKind::approximate);
  CHECK(kind_for({.recall = 1, .max_exact_rows = 0}, easy) == SearchKind::exact);
  CHECK(kind_for({.max_exact_rows = 0}, make_rows("isotropic", 8000, 100)) == SearchKind::exact);
  // So few rows are searched sooner exactly, however easy they are.
  CHECK(kind_for({.max_exact_rows = 0}, make_rows("isotropic", 2000, 3)) == SearchKind::exact);

  std::vector<Index> ids(100'000);
  std::iota(ids.begin(), ids.end(), 0);
  auto method = candor::pals({std::vector<int>(100'000), 2});
  method.observe(candor::par, ids, easy, Matrix<float>(100'000, 2));
  method.begin_epoch(candor::par, {});
  CHECK(method.updater().search_report().value_or(SearchReport{}).kind == SearchKind::approximate);
}

TEST_CASE("AutoIndex keeps to a budget, and reports its progress", "[index]") {
  std::vector<double> shares;
  const AutoIndex index{{.max_exact_rows = 0,
                         .max_pairs_per_row = 400,
                         .on_progress = [&](double share) { shares.push_back(share); }}};
  NeighbourGraph graph;
  const SearchReport report =
      index.build_graph(candor::par, make_rows("isotropic", 4000, 100), 10, graph);
  CHECK(report.kind == SearchKind::approximate);
  CHECK((report.recall > 0.1 && report.recall < 0.9));
  REQUIRE(shares.size() > 2);
  CHECK((std::ranges::is_sorted(shares) && shares.front() < 1 && shares.back() == 1));
}

}  // namespace
}  // namespace test
