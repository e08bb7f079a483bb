#include <string>

#include <cuda_runtime.h>

#include "support/catch.hpp"

namespace test {
namespace {

std::string missing_device() {
  int count = 0;
  const cudaError_t outcome = cudaGetDeviceCount(&count);
  if (outcome != cudaSuccess)
    return std::string{"there is no CUDA device: "} + cudaGetErrorString(outcome);
  return count > 0 ? "" : "there is no CUDA device";
}

[[maybe_unused]] const auto installed = reason_to_skip = missing_device;

}  // namespace
}  // namespace test
