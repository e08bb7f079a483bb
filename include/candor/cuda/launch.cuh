#pragma once

#include <algorithm>
#include <array>

#include "candor/cuda/error.cuh"

// Unrolls a loop of up to `count` rounds in full, and for the count 0 not at all.
#ifdef __CUDA_ARCH__
#define CANDOR_PRAGMA(text) _Pragma(#text)
#define CANDOR_UNROLL_FIXED(count) CANDOR_PRAGMA(unroll((count) > 0 ? (count) : 1))
#else
#define CANDOR_UNROLL_FIXED(count)
#endif

namespace candor::detail {

inline constexpr int warp_size = 32;
inline constexpr int max_threads = 256;

/// About two waves of blocks on a large GPU. More work is done in strides, so that the order of a
/// sum depends on the shape alone.
inline constexpr Index max_blocks = 2048;

struct Grid {
  Index blocks;
  /// A power of two, from a warp to `max_threads`.
  int threads = max_threads;

  /// With a thread for each of `count` items, as far as `max_blocks` allows.
  static Grid over(Index count) {
    return {std::clamp<Index>(divide_up(count, max_threads), 1, Index{max_blocks})};
  }
};

/// The threads of a task's blocks, and so many blocks as leave each thread its `registers`.
template <class Task>
inline constexpr std::array<int, 2> launch_bounds{max_threads, 2};

template <class Task>
  requires requires { Task::registers; }
inline constexpr std::array<int, 2> launch_bounds<Task>{
    Task::threads, static_cast<int>(divide_up(65'536 / (Task::registers + 8) + 1, Task::threads))};

/// The library's only `__global__` function. The task stays in constant memory, however it is used.
template <class Task>
__global__ void __launch_bounds__(launch_bounds<Task>[0], launch_bounds<Task>[1])
    run_task(const __grid_constant__ Task task) {
  task();
}

template <class Task>
void launch(cudaStream_t stream, Grid grid, const Task& task) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(static_cast<unsigned>(grid.threads));
  config.stream = stream;
  check_cuda("cudaLaunchKernelEx", cudaLaunchKernelEx(&config, run_task<Task>, task));
}

__device__ inline int thread_in_block() { return static_cast<int>(threadIdx.x); }
__device__ inline int block_size() { return static_cast<int>(blockDim.x); }
__device__ inline Index block_in_grid() { return blockIdx.x; }
__device__ inline Index grid_size() { return gridDim.x; }

/// Calls `visit(i)` for this thread's share of [0, count). Each 2^`shift` threads share their
/// items.
template <class Visit>
__device__ void stride_over(Index count, Visit visit, int shift = 0) {
  const Index step = (grid_size() * block_size()) >> shift;
  for (Index i = (block_in_grid() * block_size() + thread_in_block()) >> shift; i < count;
       i += step) {
    visit(i);
  }
}

}  // namespace candor::detail
