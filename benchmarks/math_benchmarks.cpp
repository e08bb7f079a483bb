// The vector functions, beside the standard library's where it has one.

#include <algorithm>
#include <cmath>
#include <vector>

#include <benchmark/benchmark.h>
#include <candor/candor.hpp>

namespace bench {
namespace {

template <class Apply>
void add_array(const char* name, Apply apply) {
  benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    candor::Random random{1};
    std::vector<float> x(4096);
    std::vector<float> y(x.size());
    for (float& value : x) value = static_cast<float>(1 + 20 * random.uniform());
    for ([[maybe_unused]] auto iteration : state) {
      apply(x, y);
      benchmark::DoNotOptimize(y.data());
      benchmark::ClobberMemory();
    }
    state.SetItemsProcessed(state.iterations() * std::ssize(x));
  })->Unit(benchmark::kMicrosecond);
}

template <class Function>
void add_ours(const char* name, Function function) {
  add_array(name, [=](const auto& x, auto& y) { candor::transform(candor::seq, function, x, y); });
}

template <class Function>
void add_standard(const char* name, Function function) {
  add_array(name, [=](const auto& x, auto& y) {
    std::transform(x.begin(), x.end(), y.begin(), function);
  });
}

bool add_functions() {
  add_ours("math/exp", [](auto x) { return candor::math::exp(x); });
  add_standard("math/exp/std", [](float x) { return std::exp(x); });
  add_ours("math/log", [](auto x) { return candor::math::log(x); });
  add_standard("math/log/std", [](float x) { return std::log(x); });
  add_ours("math/lgamma", [](auto x) { return candor::math::lgamma(x); });
  add_standard("math/lgamma/std",
               [](float x) { return std::lgamma(x); });  // NOLINT(concurrency-mt-unsafe)
  add_ours("math/digamma", [](auto x) { return candor::math::digamma(x); });
  add_ours("math/trigamma", [](auto x) { return candor::math::trigamma(x); });
  return true;
}

const bool functions_added = add_functions();

}  // namespace
}  // namespace bench
