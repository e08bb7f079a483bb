#include "gpu.hpp"

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include <candor/cuda.cuh>

#include "evaluation.hpp"

namespace binding {
namespace {

template <class T>
struct WriteValue {
  const double* from;
  T* to;

  __device__ void operator()(Index /*task*/) const { *to = static_cast<T>(*from); }
};

/// Python has made the place's device the current one.
struct OnGpu {
  using Space = candor::Device;

  struct Stream {
    candor::Cuda executor;
    Index calls = 0;
  };

  struct Streams {
    std::mutex turn;
    std::map<std::pair<int, std::uintptr_t>, Stream> all;
  };

  static Streams& streams() {
    static Streams own;
    return own;
  }

  static Stream& stream_of(const Place& place) {
    const std::pair key{place.device, place.stream.value_or(0)};
    auto& all = streams().all;
    if (const auto found = all.find(key); found != all.end()) return found->second;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): so PyTorch gives it.
    const candor::Cuda executor{reinterpret_cast<cudaStream_t>(key.second)};
    return all.emplace(key, Stream{executor}).first->second;
  }

  template <class Work>
  static auto run(const Place& place, Work work) {
    const std::scoped_lock lock{streams().turn};
    auto& [executor, calls] = stream_of(place);
    // A kernel's bad label is thrown only by a wait, and a loop with a plain loss would have none.
    constexpr Index calls_between_waits = 100;
    if (calls++ % calls_between_waits == 1 && !executor.context().is_capturing())
      executor.synchronize();
    return work(std::as_const(executor));
  }

  template <class Result, class T>
  static void write_value(const candor::Cuda& executor, const Result& result, T* value) {
    executor.for_each(1, WriteValue<T>{result.device_value(), value});
  }

  template <class M>
  static auto to_host(const candor::Cuda& executor, const M& method) {
    return candor::to_host(executor, method);
  }
};

template <class State>
struct Moved;
template <class... Methods>
struct Moved<std::variant<Methods...>> {
  using type = std::variant<candor::OnDevice<Methods>...>;
};
using DeviceState = Moved<HostState>::type;

class CudaGpu final : public Gpu {
 public:
  void evaluate(const Place& place, const Loss& loss, const Call& call) const override {
    std::visit([&](const auto& own) { evaluate_loss<OnGpu>(place, own, call); }, loss);
  }

  void log_probabilities(const Place& place, const Loss& loss, const Array& logits,
                         const Array& output) const override {
    std::visit([&](const auto& own) { write_log_probabilities<OnGpu>(place, own, logits, output); },
               loss);
  }

  [[nodiscard]] std::unique_ptr<Method> copy_of(const Place& place,
                                                const HostState& state) const override {
    return std::make_unique<MethodOn<OnGpu, DeviceState>>(
        OnGpu::run(place, [&](const candor::Cuda& executor) {
          return std::visit(
              [&](const auto& method) { return DeviceState{candor::to_device(executor, method)}; },
              state);
        }));
  }
};

}  // namespace

const Gpu* find_gpu() {
  static const CudaGpu gpu;
  return &gpu;
}

}  // namespace binding
