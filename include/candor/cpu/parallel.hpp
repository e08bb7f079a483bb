#pragma once

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task_arena.h>

#include "candor/cpu/executor.hpp"

namespace candor {
namespace detail {

class TbbThreads {
 public:
  /// Runs in the caller's task arena, which by default has a thread per core.
  constexpr TbbThreads() = default;

  /// Runs in `arena`, which must outlive the executor.
  explicit TbbThreads(tbb::task_arena& arena) : arena_{&arena} {}

  /// How many threads may work at once.
  [[nodiscard]] Index concurrency() const {
    return arena_ != nullptr ? arena_->max_concurrency() : tbb::this_task_arena::max_concurrency();
  }

 protected:
  void run(Index workers, TaskRef task) const {
    const auto spread = [&] {
      tbb::parallel_for(Index{0}, workers, task, tbb::simple_partitioner{});
    };
    if (arena_ != nullptr) {
      arena_->execute(spread);
    } else {
      spread();
    }
  }

 private:
  tbb::task_arena* arena_ = nullptr;
};

}  // namespace detail

/// The executor that runs SIMD code on oneTBB's threads. Its results are those of `Sequential` to
/// the last bit.
///
/// `Parallel{arena}` runs in a `tbb::task_arena`, which must outlive it. Like `Sequential`, it has
/// `concurrency()`, `instruction_set()` and `for_each(count, task, cost)`. The last calls `task(i)`
/// for each i in [0, count), where `cost` is about how many numbers one task touches.
/// @code
/// tbb::task_arena four_threads{4};
/// method.step(candor::Parallel{four_threads}, ids, logits, gradient);
/// @endcode
using Parallel = detail::CpuExecutor<detail::TbbThreads, detail::NativeIsa>;

/// The usual executor. It runs in the caller's task arena, which by default has a thread for each
/// core. It is not `inline`, since its type depends on each file's compiler flags.
/// @code
/// method.step(candor::par, ids, logits, gradient);
/// @endcode
constexpr Parallel par{};

}  // namespace candor
