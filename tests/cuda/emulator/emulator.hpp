#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>

// What lies behind the emulated cuda_runtime.h. fibres.cpp and threads.cpp each run blocks their
// own way: a program links one of them.
namespace emulator {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned max_threads = 1024;

/// Grids and blocks have one dimension.
struct Extent {
  unsigned x;

  constexpr Extent(unsigned size = 1) : x{size} {}
};

// NOLINTBEGIN(readability-identifier-naming)
inline constinit thread_local Extent threadIdx;
inline constinit Extent blockIdx;
inline constinit Extent blockDim;
inline constinit Extent gridDim;
// NOLINTEND(readability-identifier-naming)

struct Stream;
struct Graph;

enum class Scope : std::uint8_t { warp, block };

/// Some threads wait where others never will.
struct Divergence : std::logic_error {
  Divergence() : std::logic_error{"the threads of a block wait at different places"} {}
};

/// Runs `body` in each of `blockDim.x` threads, which where it matters start with the last one if
/// `backwards`.
void run_block(const std::function<void()>& body, bool backwards);

void wait_for(Scope scope);

/// Every lane of the warp gives some bits, and gets the array of them all.
const std::uint64_t* exchange(unsigned mask, std::uint64_t bits);

/// Makes one call fail, after so many that succeed; those that release something do not count.
/// Returns whether the one before has come to pass. -1 plans none.
bool plan_failure(int calls);
bool fails_now();

}  // namespace emulator
