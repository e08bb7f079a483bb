// The compared losses on a GPU, timed with events around a graph of several calls. `copy_share` is
// their bandwidth, counting each argument once, over that of a device copy of the logits.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <benchmark/benchmark.h>
#include <candor/cuda.cuh>

#include "batch.hpp"
#include "table_file.hpp"

namespace bench {
namespace {

using candor::Cuda;
using candor::DeviceMatrix;
using candor::detail::check_cuda;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

template <class Handle, class Create>
Owned<Handle> create(const char* name, Create call, cudaError_t (*destroy)(Handle)) {
  Handle handle = nullptr;
  check_cuda(name, call(&handle));
  return {handle, destroy};
}

Owned<cudaEvent_t> new_event() {
  return create(
      "cudaEventCreate", [](cudaEvent_t* made) { return cudaEventCreate(made); }, cudaEventDestroy);
}

class Stopwatch {
 public:
  template <class Queue>
  Stopwatch(cudaStream_t stream, Queue queue) : stream_{stream} {
    queue();
    check_cuda("cudaStreamBeginCapture",
               cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int call = 0; call < calls; ++call) queue();
    const auto graph = create(
        "cudaStreamEndCapture",
        [&](cudaGraph_t* made) { return cudaStreamEndCapture(stream, made); }, cudaGraphDestroy);
    graph_ = create(
        "cudaGraphInstantiate",
        [&](cudaGraphExec_t* made) { return cudaGraphInstantiate(made, graph.get()); },
        cudaGraphExecDestroy);
    static_cast<void>(seconds_per_call());
  }

  [[nodiscard]] double seconds_per_call() const {
    check_cuda("cudaEventRecord", cudaEventRecord(start_.get(), stream_));
    check_cuda("cudaGraphLaunch", cudaGraphLaunch(graph_.get(), stream_));
    check_cuda("cudaEventRecord", cudaEventRecord(end_.get(), stream_));
    check_cuda("cudaStreamSynchronize", cudaStreamSynchronize(stream_));
    float milliseconds = 0;
    check_cuda("cudaEventElapsedTime",
               cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()));
    return 1e-3 * static_cast<double>(milliseconds) / calls;
  }

 private:
  static constexpr int calls = 20;

  cudaStream_t stream_;
  Owned<cudaEvent_t> start_ = new_event();
  Owned<cudaEvent_t> end_ = new_event();
  Owned<cudaGraphExec_t> graph_{nullptr, cudaGraphExecDestroy};
};

struct DeviceBatch {
  DeviceMatrix<float> logits;
  DeviceMatrix<float> output;
  DeviceMatrix<float> noisy;
  DeviceMatrix<float> noisy_output;
  candor::DeviceVector<Index> labels;
  DeviceMatrix<std::uint8_t> candidates;
  DeviceMatrix<float> targets;
};

template <class Call>
void measure(benchmark::State& state, Index rows, Index classes, double bytes_per_entry,
             Call call) {
  const auto stream = create("cudaStreamCreate", cudaStreamCreate, cudaStreamDestroy);
  const Cuda gpu{stream.get()};
  Batch host{rows, classes};
  DeviceBatch batch{to_device(gpu, host.logits), to_device(gpu, host.output),
                    to_device(gpu, host.noisy),  to_device(gpu, host.noisy_output),
                    to_device(gpu, host.labels), to_device(gpu, host.candidates),
                    to_device(gpu, host.targets)};
  const Stopwatch copy{
      gpu.stream(), [&] {
        check_cuda("cudaMemcpyAsync",
                   cudaMemcpyAsync(batch.output.data(), batch.logits.data(),
                                   sizeof(float) * static_cast<std::size_t>(rows * classes),
                                   cudaMemcpyDeviceToDevice, gpu.stream()));
      }};
  const Stopwatch loss{gpu.stream(), [&] { call(gpu, batch); }};
  double of_copy = 0;
  double of_loss = 0;
  for ([[maybe_unused]] auto iteration : state) {
    of_copy += copy.seconds_per_call();
    const double seconds = loss.seconds_per_call();
    state.SetIterationTime(seconds);
    of_loss += seconds;
  }
  state.counters["copy_share"] = bytes_per_entry / of_loss / (8 / of_copy);
  if (data_folder().empty()) return;
  host.value = to_host(gpu, call(gpu, batch)).value;
  host.output = to_host(gpu, batch.output);
  host.noisy_output = to_host(gpu, batch.noisy_output);
  host.write(data_folder());
}

template <class Call>
void add(const std::string& name, double bytes_per_entry, Call call) {
  // The last two outgrow a GPU's L2 cache, and the very last a block's registers.
  for (const auto& shape :
       {std::pair{256, 10}, {256, 100}, {4096, 1000}, {32'768, 1000}, {4096, 10'000}}) {
    const auto run = [=](benchmark::State& state) {
      try {
        measure(state, shape.first, shape.second, bytes_per_entry, call);
      } catch (const candor::CudaError& error) {
        state.SkipWithError(error.what());
      }
    };
    const std::string full = "loss/" + name + '/' + std::to_string(shape.first) + 'x' +
                             std::to_string(shape.second) + "/cuda";
    benchmark::RegisterBenchmark(full.c_str(), run)
        ->UseManualTime()
        ->Iterations(10)
        ->Unit(benchmark::kMicrosecond);
  }
}

bool add_losses() {
  add("ce", 8, [](const Cuda& gpu, DeviceBatch& batch) {
    return evaluate(gpu, candor::CrossEntropy{{.smoothing = 0.1}}, batch.logits, batch.labels,
                    batch.output);
  });
  add("sr", 8, [](const Cuda& gpu, DeviceBatch& batch) {
    return evaluate(gpu, candor::Sparse<candor::CrossEntropy>{}, batch.logits, batch.labels,
                    batch.output);
  });
  add("evidential", 13, [](const Cuda& gpu, DeviceBatch& batch) {
    const candor::Evidential loss{{.activation = candor::Activation::relu, .kl_weight = 1}};
    const candor::Supervision known{candor::Targets{batch.targets},
                                    candor::Candidates{batch.candidates}};
    return evaluate(gpu, loss, batch.logits, known, batch.output);
  });
  add("em", 20, [](const Cuda& gpu, DeviceBatch& batch) {
    const candor::Supervision known{candor::Labels{batch.labels}, candor::Prior{batch.targets}};
    return evaluate(gpu, candor::EmObjective{}, candor::Heads{batch.logits, batch.noisy}, known,
                    candor::Heads{batch.output, batch.noisy_output});
  });
  return true;
}

const bool losses_added = add_losses();

}  // namespace
}  // namespace bench
