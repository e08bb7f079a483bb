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

/// SIMD on the calling thread.
using Sequential = detail::CpuExecutor<detail::CallingThread, detail::NativeIsa>;

/// The executor for one thread. It is not inline, since its type follows each file's compiler
/// flags.
constexpr Sequential seq{};

}  // namespace candor
