#pragma once

#include <array>
#include <cstdint>

#include "candor/core/team.hpp"
#include "candor/cuda/launch.cuh"

// What threads do together. Every thread of the warp or block must make the same call.
namespace candor::detail {

inline constexpr unsigned whole_warp = 0xffffffffU;

/// Over each `Width` adjacent lanes of the warp, all of which get the outcome.
template <int Width, class T, class Merge>
__device__ T fold_lanes(T value, Merge merge) {
  CANDOR_UNROLL_FIXED(5)
  for (int step = Width / 2; step > 0; step /= 2)
    value = merge(value, __shfl_xor_sync(whole_warp, value, step));
  return value;
}

/// Shared memory for a `T` per thread.
template <class T, int Threads = max_threads>
__device__ T* block_values() {
  __shared__ std::array<std::uint64_t, divide_up(sizeof(T), 8) * Threads> words;
  return reinterpret_cast<T*>(words.data());
}

/// Merges the first `count` of the `block_values`, a power of two, the lower one always on the
/// left.
template <class T, int Threads, class Merge>
__device__ T fold_block_values(int count, Merge merge) {
  T* values = block_values<T, Threads>();
  for (int step = 1; step < count; step *= 2) {
    __syncthreads();
    const int at = 2 * step * thread_in_block();
    if (at < count) values[at] = merge(values[at], values[at + step]);
  }
  __syncthreads();
  const T total = values[0];
  __syncthreads();
  return total;
}

/// Over the threads of the block, all of which get the outcome.
template <int Threads, class T, class Merge>
__device__ T fold_block(T value, Merge merge) {
  block_values<T, Threads>()[thread_in_block()] = value;
  return fold_block_values<T, Threads>(Threads, merge);
}

/// True in the last of `blocks` blocks to get here, which then sees what the others have written.
/// `ticket` is 0 before and after.
__device__ inline bool arrives_last(unsigned* ticket, Index blocks) {
  __shared__ bool last;
  __threadfence();
  __syncthreads();
  if (thread_in_block() == 0) {
    const auto others = static_cast<unsigned>(blocks - 1);
    last = atomicInc(ticket, others) == others;
    __threadfence();
  }
  __syncthreads();
  return last;
}

/// Merges a value from each block within one launch, and in a fixed order.
template <class T>
struct GridFold {
  /// One for each block.
  T* partial;
  unsigned* ticket;

  /// One thread of the grid calls `finish` with the outcome.
  template <int Threads, class Merge, class Finish>
  __device__ void fold(T of_block, T neutral, Merge merge, Finish finish) const {
    if (grid_size() > 1) {
      if (thread_in_block() == 0) partial[block_in_grid()] = of_block;
      if (!arrives_last(ticket, grid_size())) return;
      for (Index b = thread_in_block(); b < grid_size(); b += block_size()) {
        neutral = merge(neutral, partial[b]);
      }
      of_block = fold_block<Threads>(neutral, merge);
    }
    if (thread_in_block() == 0) finish(of_block);
  }
};

}  // namespace candor::detail
