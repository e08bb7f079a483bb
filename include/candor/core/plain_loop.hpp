#pragma once

#include <utility>

#include "candor/core/team.hpp"

namespace candor::detail {

/// The few primitives that a constructor needs, since it has no executor. Unlike `seq`, nvcc can
/// compile it. Its tasks must not be `CANDOR_KERNEL` lambdas, which there run only on a device.
struct PlainLoop {
  using Space = Host;

  static constexpr Index concurrency() { return 1; }

  static void for_each(Index count, const auto& task, Index /*cost*/ = 1) {
    for (Index i = 0; i < count; ++i) task(i);
  }

  static void for_each_team(Index count, Index /*cost*/, const auto& task) {
    for (Index i = 0; i < count; ++i) task(i, OneThread{});
  }

  static void scan(VectorView<Index> values) {
    Index total = 0;
    for (Index i = 0; i < values.size(); ++i) total += std::exchange(values[i], total);
  }
};

}  // namespace candor::detail
