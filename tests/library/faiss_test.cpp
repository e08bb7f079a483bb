#include <faiss/IndexIVFFlat.h>
#include <faiss/index_factory.h>
#include <candor/interop/faiss.hpp>

#include "manual/faiss.hpp"
#include "support/index_concept.hpp"

namespace test {
namespace {

TEST_CASE("FaissIndex is a FeatureIndex", "[faiss]") {
  // FAISS takes a distance from dot products, which costs it a digit.
  check_index_concept([](Metric metric) { return candor::FaissIndex{{.metric = metric}}; }, 1e-5);
}

TEST_CASE("an approximate FAISS index is trained, and its gaps are filled", "[faiss]") {
  const auto inverted_lists = [](int dimensions, faiss::MetricType metric) {
    auto index = std::make_unique<faiss::IndexIVFFlat>(new faiss::IndexFlat{dimensions, metric},
                                                       dimensions, 10, metric);
    index->own_fields = true;
    return index;
  };
  // No list holds 300 of the 400 rows, so FAISS pads every answer with -1.
  const Matrix<float> rows = make_rows("isotropic", 400, 8);
  for (const Metric metric : {Metric::cosine, Metric::euclidean}) {
    NeighbourGraph graph;
    candor::FaissIndex{{.metric = metric, .make = inverted_lists}}.build_graph(candor::par, rows,
                                                                               300, graph);
    check_neighbours(graph, metric, 300, rows);
  }
  const candor::FaissIndex wrong{{.make = [](int dimensions, faiss::MetricType) {
    return std::make_unique<faiss::IndexFlatL2>(dimensions);
  }}};
  check_refused([&] { return wrong.prepare(candor::par, rows); },
                "the dimensions and metric that it is given");
}

}  // namespace
}  // namespace test
