#pragma once

#include <cstddef>
#include <cstring>

#include "cuda_runtime.h"

namespace emulator {

/// CUB's protocol: without memory a call only says how much it needs. The work then overwrites it.
template <class Work>
cudaError_t in_two_calls(void* memory, std::size_t& bytes, cudaStream_t stream, Work work) {
  constexpr std::size_t needed = 300;
  if (memory == nullptr) {
    bytes = needed;
    return cudaSuccess;
  }
  if (bytes < needed) return cudaErrorInvalidValue;
  return enqueue(stream, [=] {
    std::memset(memory, 0xff, needed);
    work();
  });
}

}  // namespace emulator
