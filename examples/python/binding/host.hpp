#pragma once

#include <candor/cpu/parallel.hpp>

#include "compiled/instances.hpp"
#include "criteria.hpp"

namespace binding {

/// There is one for each number of threads, and it is kept.
tbb::task_arena& arena_of(int threads);

struct OnHost {
  using Space = candor::Host;

  template <class Work>
  static auto run(const Place& place, Work work) {
    return work(candor::Parallel{arena_of(place.threads)});
  }

  template <class Result, class T>
  static void write_value(const candor::Parallel& /*executor*/, const Result& result, T* value) {
    *value = static_cast<T>(result.value);
  }

  template <class M>
  static M to_host(const candor::Parallel& /*executor*/, const M& method) {
    return method;
  }
};

}  // namespace binding
