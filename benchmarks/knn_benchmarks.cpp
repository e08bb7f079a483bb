// The graphs of the data sets that compare.py makes. Each case leaves its graph beside its data, to
// be checked.

#include <string>

#include <benchmark/benchmark.h>
#include <candor/cpu/parallel.hpp>
#include <candor/index/auto_index.hpp>

#include "memory.hpp"
#include "table_file.hpp"

namespace bench {
namespace {

template <class Search>
void time_graph(benchmark::State& state, const std::string& name, const std::string& earlier,
                candor::Index k) {
  const auto folder = data_folder();
  if (folder.empty()) {
    state.SkipWithError("run benchmarks/compare.py, which makes the data");
    return;
  }
  const Search index;
  candor::NeighbourGraph start;
  if (!earlier.empty()) index.build_graph(candor::par, read_table(folder / earlier), k, start);
  const auto features = read_table(folder / name);

  const MemoryMeter memory;
  candor::NeighbourGraph graph;
  // The peers have run before too, so their threads and their memory are warm.
  index.build_graph(candor::par, features, k, graph = start);
  for ([[maybe_unused]] auto iteration : state) {
    graph = start;
    state.counters["estimated_recall"] = index.build_graph(candor::par, features, k, graph).recall;
  }
  state.counters["extra_memory"] = memory.peak_bytes() / static_cast<double>(bytes_in(features));
  write_table(folder / (name + ".graph"), graph.neighbours);
}

template <class Search>
void add_graph(const std::string& kind, const std::string& name, const std::string& earlier = "",
               candor::Index k = 15) {
  const std::string title = kind + '/' + name + (earlier.empty() ? "" : "-warm");
  benchmark::RegisterBenchmark(title.c_str(), time_graph<Search>, name, earlier, k)
      ->Iterations(1)
      ->UseRealTime()
      ->Unit(benchmark::kSecond);
}

bool add_graphs() {
  using candor::ApproximateIndex;
  using candor::ExactIndex;
  for (const char* name : {"pixels", "features", "noise", "epoch6"}) {
    add_graph<ExactIndex>("knn/exact", name);
  }
  add_graph<ExactIndex>("knn/exact", "epoch6", "epoch5");
  for (const char* name : {"features", "epoch6", "million"}) {
    add_graph<ApproximateIndex>("knn/approximate", name);
  }
  add_graph<ApproximateIndex>("knn/approximate", "epoch6", "epoch5");
  add_graph<ApproximateIndex>("knn/approximate", "epoch50", "epoch49");
  for (const char* name :
       {"overlapping", "separate", "few-columns", "embeddings", "pixels", "features"}) {
    add_graph<ExactIndex>("index/exact", name, "", 20);
    add_graph<ApproximateIndex>("index/approximate", name, "", 20);
    add_graph<candor::AutoIndex>("index/auto", name, "", 20);
  }
  return true;
}

const bool graphs_added = add_graphs();

}  // namespace
}  // namespace bench
