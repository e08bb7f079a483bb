#pragma once

// Stands in for CUDA's header of this name, so that a host compiler can build the library's kernels
// unchanged. It has only what Candor uses, and is stricter than CUDA where that finds mistakes.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

#include "emulator.hpp"

// NOLINTBEGIN: the names and signatures are CUDA's.
#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(threads, blocks)
// Blocks run one after the other.
#define __shared__ static

using dim3 = emulator::Extent;
using emulator::blockDim;
using emulator::blockIdx;
using emulator::gridDim;
using emulator::threadIdx;

inline void __syncthreads() { emulator::wait_for(emulator::Scope::block); }
inline void __syncwarp() { emulator::wait_for(emulator::Scope::warp); }
inline void __threadfence() {}
inline int __ffs(int bits) { return __builtin_ffs(bits); }

template <class T>
T __shfl_sync(unsigned mask, T value, int lane) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  std::memcpy(&value, emulator::exchange(mask, bits) + lane, sizeof(T));
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int step) {
  return __shfl_sync(mask, value, static_cast<int>(threadIdx.x % emulator::warp_size) ^ step);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  const std::uint64_t* votes = emulator::exchange(mask, vote ? 1 : 0);
  unsigned bits = 0;
  for (unsigned lane = 0; lane < emulator::warp_size; ++lane) {
    bits |= static_cast<unsigned>(votes[lane]) << lane;
  }
  return bits;
}

namespace emulator {

template <class T, class Change>
T atomically(T* address, Change change) {
  const std::atomic_ref<T> target{*address};
  T old = target.load(std::memory_order_relaxed);
  while (!target.compare_exchange_weak(old, change(old), std::memory_order_relaxed)) {
  }
  return old;
}

}  // namespace emulator

template <class T>
T atomicExch(T* address, T value) {
  return emulator::atomically(address, [=](T) { return value; });
}

inline unsigned atomicAdd(unsigned* address, unsigned value) {
  return emulator::atomically(address, [=](unsigned old) { return old + value; });
}

inline unsigned atomicInc(unsigned* address, unsigned last) {
  return emulator::atomically(address, [=](unsigned old) { return old >= last ? 0 : old + 1; });
}

inline int atomicMax(int* address, int value) {
  return emulator::atomically(address, [=](int old) { return old < value ? value : old; });
}

inline int atomicCAS(int* address, int expected, int value) {
  return emulator::atomically(address, [=](int old) { return old == expected ? value : old; });
}

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorCudartUnloading,
  cudaErrorInvalidConfiguration,
  cudaErrorLaunchFailure,
  cudaErrorStreamCaptureUnsupported,
  cudaErrorUnknown,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal };

using cudaStream_t = emulator::Stream*;
using cudaGraph_t = emulator::Graph*;
using cudaGraphExec_t = emulator::Graph*;
using cudaEvent_t = struct CUevent_st*;

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  cudaStream_t stream;
};

const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream);
// The tests of the Python package call these two.
extern "C" cudaError_t cudaStreamCreate(cudaStream_t* stream);
extern "C" cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, std::nullptr_t nodes, std::size_t* count);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
cudaError_t cudaEventCreate(cudaEvent_t* event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

namespace emulator {

/// The work runs only once the host waits for its stream, so it must not rely on the host's stack.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, std::function<void()> body);

}  // namespace emulator

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  static_assert((0 + ... + sizeof(Parameters)) <= 4096, "CUDA limits a kernel's parameters");
  return emulator::enqueue_kernel(*config, [=] { kernel(arguments...); });
}
// NOLINTEND
