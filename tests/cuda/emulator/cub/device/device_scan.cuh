#pragma once

// Stands in for CUB's scan.

#include <utility>

#include "cub/two_calls.hpp"

// NOLINTBEGIN: the names and signatures are CUB's.
namespace cub {

struct DeviceScan {
  template <class T, class Size>
  static cudaError_t ExclusiveSum(void* memory, std::size_t& bytes, const T* input, T* output,
                                  Size count, cudaStream_t stream) {
    return emulator::in_two_calls(memory, bytes, stream, [=] {
      T total = 0;
      for (Size i = 0; i < count; ++i) output[i] = std::exchange(total, total + input[i]);
    });
  }
};

}  // namespace cub
// NOLINTEND
