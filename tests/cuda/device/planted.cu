// Kernels that the build's checks must refuse.

#include <algorithm>

#include <candor/cuda/executor.cuh>

// NOLINTNEXTLINE(misc-use-internal-linkage): nothing calls it, and it must be compiled.
void run_empty(const candor::Cuda& gpu) {
  gpu.for_each(1, [] __device__(candor::Index /*i*/) {});
}

// NOLINTNEXTLINE(misc-use-internal-linkage)
void run_search(const candor::Cuda& gpu, int* sorted) {
  gpu.for_each(1,
               [=] __device__(candor::Index i) { *std::lower_bound(sorted, sorted + 9, i) = 0; });
}

#ifdef SPILLS
void run_spilling(const candor::Cuda& gpu, volatile float* numbers) {
  gpu.for_each(1, [=] __device__(candor::Index /*i*/) {
    std::array<float, 300> held;
    candor::detail::unrolled<300>([&](auto n) { held[n] = numbers[n]; });
    candor::detail::unrolled<300>([&](auto n) { numbers[299 - n] = held[n]; });
  });
}
#endif
