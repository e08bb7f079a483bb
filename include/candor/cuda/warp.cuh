#pragma once

#include <cstdint>

#include "candor/cuda/collectives.cuh"

namespace candor::detail {

/// A device's `Team`. core/team.hpp describes its members.
struct Warp {
  static constexpr int size = warp_size;

  __device__ static int lane() { return thread_in_block() % size; }
  __device__ static bool leads() { return lane() == 0; }

  template <class Visit>
  __device__ static void each(Index count, Visit visit) {
    for (Index j = lane(); j < count; j += size) visit(j);
  }

  template <class T>
  __device__ static void fill(T* target, Index count, T value) {
    each(count, [&](Index j) { target[j] = value; });
  }

  template <class T>
  __device__ static void copy(const T* source, Index count, T* target) {
    each(count, [&](Index j) { target[j] = source[j]; });
  }

  __device__ static void sync() { __syncwarp(); }

  template <class T>
  __device__ static T from(int source, T value) {
    return __shfl_sync(whole_warp, value, source);
  }

  __device__ static int first(bool flag) {
    return __ffs(static_cast<int>(__ballot_sync(whole_warp, flag))) - 1;
  }

  template <class T, class Merge>
  __device__ static T fold(T value, Merge merge) {
    return fold_lanes<size>(value, merge);
  }

  __device__ static double sum_before(double value) {
    double before = 0;
    for (int step = 1; step < size; step *= 2) {
      const double other = __shfl_xor_sync(whole_warp, value, step);
      before += (lane() & step) != 0 ? other : 0;
      value += other;
    }
    return before;
  }

  __device__ static void increment(std::uint32_t& count) {
    if (leads()) atomicAdd(&count, 1U);
  }
};

}  // namespace candor::detail
