// Memory, streams and graphs.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "cuda_runtime.h"

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming): the names are the sanitizer's and
// CUDA's.
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* memory, std::size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* memory, std::size_t size);
}

namespace emulator {

struct Graph {
  std::vector<std::function<void()>> nodes;
};

struct Stream {
  Graph waiting;
  std::optional<Graph> captured;
};

namespace {

struct Machine {
  Stream default_stream;
  std::set<Stream*> streams{&default_stream};
  std::map<const std::byte*, std::size_t> allocations;
  int calls_to_failure = -1;
  bool failed_as_planned = false;
  bool backwards = false;
};

/// Never destroyed, since static objects may still release memory after `main`.
Machine& machine() {
  static auto* const one = new Machine;
  return *one;
}

// Two sets in turn, since a lane may give its next bits before the others have read the last.
std::array<std::array<std::uint64_t, max_threads>, 2> exchanged;
std::array<bool, max_threads> turns;

Stream& stream_of(cudaStream_t stream) {
  return stream != nullptr ? *stream : machine().default_stream;
}

bool any_capture() {
  return std::ranges::any_of(machine().streams, [](Stream* s) { return s->captured.has_value(); });
}

bool on_device(const void* memory, std::size_t bytes) {
  const auto* first = static_cast<const std::byte*>(memory);
  auto block = machine().allocations.upper_bound(first);
  if (block == machine().allocations.begin()) return false;
  --block;
  return first + bytes <= block->first + block->second;
}

/// Under AddressSanitizer, the host may not touch device memory. Large blocks would take too long.
void set_reachable(bool reachable) {
  if (__asan_poison_memory_region == nullptr) return;
  for (const auto& [memory, bytes] : machine().allocations) {
    if (bytes > std::size_t{1} << 16U) continue;
    (reachable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(memory, bytes);
  }
}

cudaError_t drain(Stream& stream) {
  if (stream.waiting.nodes.empty()) return cudaSuccess;
  cudaError_t outcome = cudaSuccess;
  set_reachable(true);
  try {
    for (const auto& work : std::exchange(stream.waiting.nodes, {})) work();
  } catch (const Divergence&) {
    outcome = cudaErrorLaunchFailure;
  }
  set_reachable(false);
  return outcome;
}

}  // namespace

bool plan_failure(int calls) {
  machine().calls_to_failure = calls;
  return std::exchange(machine().failed_as_planned, false);
}

bool fails_now() {
  if (machine().calls_to_failure < 0) return false;
  if (machine().calls_to_failure-- > 0) return false;
  return machine().failed_as_planned = true;
}

const std::uint64_t* exchange(unsigned mask, std::uint64_t bits) {
  if (mask != 0xffffffffU) std::abort();
  const unsigned thread = threadIdx.x;
  turns[thread] = !turns[thread];
  auto& all = exchanged[turns[thread] ? 1 : 0];
  all[thread] = bits;
  wait_for(Scope::warp);
  return &all[thread - thread % warp_size];
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  if (fails_now()) return cudaErrorUnknown;
  Stream& own = stream_of(stream);
  if (!own.captured && any_capture()) return cudaErrorStreamCaptureUnsupported;
  (own.captured ? *own.captured : own.waiting).nodes.push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, std::function<void()> body) {
  const unsigned threads = config.blockDim.x;
  if (config.gridDim.x == 0 || threads == 0 || threads > max_threads || threads % warp_size != 0) {
    return cudaErrorInvalidConfiguration;
  }
  return enqueue(config.stream, [config, kernel = std::move(body)] {
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    // Nothing may depend on the order of blocks or threads, so both keep changing.
    const bool backwards = machine().backwards = !machine().backwards;
    for (unsigned block = 0; block < gridDim.x; ++block) {
      blockIdx = backwards ? gridDim.x - 1 - block : block;
      turns = {};
      run_block(kernel, backwards != (block % 2 == 1));
    }
  });
}

}  // namespace emulator

using namespace emulator;

const char* cudaGetErrorString(cudaError_t error) {
  constexpr std::array texts{"no error",
                             "invalid argument",
                             "out of memory",
                             "driver shutting down",
                             "invalid configuration",
                             "the threads of a block wait at different places",
                             "operation not permitted when stream is capturing",
                             "a planned failure"};
  return texts.at(error);
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (fails_now()) return cudaErrorUnknown;
  if (any_capture()) return cudaErrorStreamCaptureUnsupported;
  if (bytes > std::size_t{1} << 36U || posix_memalign(memory, 256, bytes) != 0) {
    return cudaErrorMemoryAllocation;
  }
  // NaN or -1 in every type, for whoever reads before writing.
  std::memset(*memory, 0xff, std::min(bytes, std::size_t{1} << 24U));
  machine().allocations[static_cast<std::byte*>(*memory)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  if (any_capture()) return cudaErrorStreamCaptureUnsupported;
  cudaError_t outcome = cudaSuccess;
  for (Stream* stream : machine().streams) outcome = std::max(outcome, drain(*stream));
  if (machine().allocations.erase(static_cast<std::byte*>(memory)) == 0)
    return cudaErrorInvalidValue;
  std::free(memory);
  return outcome;
}

cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream) {
  if (!on_device(memory, bytes)) return cudaErrorInvalidValue;
  return enqueue(stream, [=] { std::memset(memory, byte, bytes); });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  if (on_device(target, bytes) == (kind == cudaMemcpyDeviceToHost) ||
      on_device(source, bytes) == (kind == cudaMemcpyHostToDevice)) {
    return cudaErrorInvalidValue;
  }
  // CUDA would capture it, but no step may copy to or from the host.
  if (kind != cudaMemcpyDeviceToDevice && any_capture()) return cudaErrorStreamCaptureUnsupported;
  return enqueue(stream, [=] { std::memcpy(target, source, bytes); });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  machine().streams.insert(*stream = new Stream);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::unique_ptr<Stream> owner{stream};
  machine().streams.erase(stream);
  return drain(*stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (stream_of(stream).captured) return cudaErrorStreamCaptureUnsupported;
  const cudaError_t outcome = drain(stream_of(stream));
  return fails_now() ? cudaErrorUnknown : outcome;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status =
      stream_of(stream).captured ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return fails_now() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (stream == nullptr) return cudaErrorStreamCaptureUnsupported;
  stream->captured.emplace();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  std::optional<Graph> captured = std::exchange(stream->captured, {});
  if (!captured) return cudaErrorInvalidValue;
  *graph = new Graph{std::move(*captured)};
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, std::nullptr_t /*nodes*/, std::size_t* count) {
  *count = graph->nodes.size();
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph) {
  *executable = new Graph{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return enqueue(stream, [graph = *executable] {
    for (const auto& work : graph.nodes) work();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cudaGraphDestroy(executable);
}

struct CUevent_st {
  double milliseconds = 0;
};

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return enqueue(stream, [=] {
    using Milliseconds = std::chrono::duration<double, std::milli>;
    event->milliseconds = Milliseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  *milliseconds = static_cast<float>(end->milliseconds - start->milliseconds);
  return cudaSuccess;
}
// NOLINTEND(*-reserved-identifier, *-identifier-naming)
