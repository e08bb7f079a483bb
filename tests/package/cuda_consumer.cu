#include <array>
#include <iostream>

#include <candor/cuda.cuh>

int main() try {
  const candor::Cuda gpu;
  auto logits = to_device(gpu, candor::Matrix<float>(2, 4));
  candor::evaluate(gpu, candor::CrossEntropy{}, logits, to_device(gpu, std::array{0, 3}), logits);
  return to_host(gpu, logits)(1, 3) == -0.375F ? 0 : 1;
} catch (const std::exception& error) {
  int devices = 0;
  const bool has_device = cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
  std::cout << (has_device ? "Failed: " : "Linked, but there is no device: ") << error.what()
            << '\n';
  return has_device ? 1 : 0;
}
