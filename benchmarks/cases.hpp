#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>
#include <candor/candor.hpp>

#include "batch.hpp"
#include "table_file.hpp"

namespace bench {

/// Times two calls in short turns, so that a machine's changing speed affects both alike. Returns
/// the median of the second's time over the first's.
template <class First, class Second>
double paired_ratio(benchmark::State& state, First& first, Second& second) {
  const auto seconds = [](auto& call) {
    const auto start = std::chrono::steady_clock::now();
    for (int repeat = 0; repeat < 8; ++repeat) call();
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  };
  std::vector<double> ratios;
  for ([[maybe_unused]] auto iteration : state) {
    const double of_first = seconds(first);
    ratios.push_back(seconds(second) / of_first);
  }
  std::sort(ratios.begin(), ratios.end());
  return ratios[ratios.size() / 2];
}

/// Registers `name/ROWSxCLASSES/{seq,par,paired}`. `prepare(executor, batch)` returns the call to
/// time.
template <class Prepare>
void add(const std::string& name, Prepare prepare) {
  for (const auto& shape : {std::pair{256, 2},
                            {256, 10},
                            {256, 32},
                            {256, 64},
                            {256, 100},
                            {1024, 100},
                            {4096, 1000},
                            {32'768, 1000},
                            {64, 10'000}}) {
    const std::string full =
        name + '/' + std::to_string(shape.first) + 'x' + std::to_string(shape.second) + '/';
    const auto on = [&](const auto& executor, const char* executor_name) {
      const auto run = [=](benchmark::State& state) {
        Batch batch{shape.first, shape.second};
        auto call = prepare(executor, batch);
        for ([[maybe_unused]] auto iteration : state) {
          call();
          benchmark::ClobberMemory();
        }
        state.SetItemsProcessed(state.iterations() * shape.first * shape.second);
        if (!data_folder().empty()) batch.write(data_folder());
      };
      benchmark::RegisterBenchmark((full + executor_name).c_str(), run)
          ->UseRealTime()
          ->Unit(benchmark::kMicrosecond);
    };
    on(candor::seq, "seq");
    on(candor::par, "par");
    benchmark::RegisterBenchmark((full + "paired").c_str(), [=](benchmark::State& state) {
      Batch batch{shape.first, shape.second};
      auto alone = prepare(candor::seq, batch);
      auto shared = prepare(candor::par, batch);
      state.counters["par_over_seq"] = paired_ratio(state, alone, shared);
    })->UseRealTime();
  }
}

/// For a call that needs nothing but the batch.
template <class Call>
void add_call(const std::string& name, Call call) {
  add(name,
      [=](const auto& executor, Batch& batch) { return [=, &batch] { call(executor, batch); }; });
}

}  // namespace bench
