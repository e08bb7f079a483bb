#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

#include <cuda_runtime.h>

#include "candor/core/config.hpp"

namespace candor {

/// Thrown when a call to CUDA or cuBLAS fails.
class CudaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

inline void check_cuda(std::string_view call, cudaError_t outcome) {
  if (outcome == cudaSuccess) return;
  // Or the user's own next check would find it again.
  static_cast<void>(cudaGetLastError());
  std::string text = std::string{call} + ": " + cudaGetErrorString(outcome);
  if (outcome == cudaErrorStreamCaptureUnsupported) {
    text += ". Capture only steps, and run one of the same size first, so that its memory exists";
  }
  throw CudaError{text};
}

/// For a destructor, which cannot throw.
inline void warn_of_failure(const char* call, const char* reason) {
  static_cast<void>(std::fprintf(stderr, "candor: %s: %s\n", call, reason));
}

}  // namespace detail
}  // namespace candor
