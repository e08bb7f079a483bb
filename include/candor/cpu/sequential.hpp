#pragma once

#include "candor/cpu/executor.hpp"

namespace candor {
namespace detail {

class CallingThread {
 public:
  /// How many threads may work at once.
  static constexpr Index concurrency() { return 1; }

 protected:
  static void run(Index /*workers*/, TaskRef task) { task(0); }
};

}  // namespace detail

/// The executor that runs SIMD code on the calling thread alone. It has the members of `Parallel`.
using Sequential = detail::CpuExecutor<detail::CallingThread, detail::NativeIsa>;

/// The executor for one thread. It is not `inline`, since its type depends on each file's compiler
/// flags.
/// @code
/// method.step(candor::seq, ids, logits, gradient);
/// @endcode
constexpr Sequential seq{};

}  // namespace candor
