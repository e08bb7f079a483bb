#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <tuple>
#include <type_traits>

#include <candor/cuda.cuh>

#include "support/catch.hpp"

// What tests need to make a call on the device.
namespace test {

using candor::Cuda;
using candor::Device;
using candor::detail::check_cuda;

/// On a stream of its own, so that work on any other is left out or late.
inline const Cuda& gpu() {
  static const Cuda& one = *new Cuda{[] {
    cudaStream_t stream = nullptr;
    check_cuda("cudaStreamCreate", cudaStreamCreate(&stream));
    return stream;
  }()};
  return one;
}

/// Device copies of a call's arguments, with their strides, their alignment and their aliases.
class Stage {
 public:
  template <class T>
  MatrixView<T, Device> operator()(MatrixView<T> view) {
    T* first = nullptr;
    if (!view.empty()) {
      const Index down = (view.rows() - 1) * view.row_stride();
      const Index across = (view.columns() - 1) * view.column_stride();
      const Index lowest = std::min<Index>(down, 0) + std::min<Index>(across, 0);
      first = copy_of(view.data() + lowest, std::abs(down) + std::abs(across) + 1) - lowest;
    }
    return {first, view.rows(), view.columns(), view.row_stride(), view.column_stride()};
  }

  template <class T>
  VectorView<T, Device> operator()(VectorView<T> view) {
    return {(*this)(candor::detail::as_column(view)).data(), view.size(), view.stride()};
  }

  template <class T>
  candor::Heads<T, Device> operator()(candor::Heads<T> heads) {
    return {(*this)(heads.clean), (*this)(heads.noisy)};
  }

  template <class T>
  candor::EvaluateOptions<T, Device> operator()(candor::EvaluateOptions<T> options) {
    return {options.reduction,
            options.divisor,
            options.ignore_label,
            (*this)(options.class_weights),
            (*this)(options.gradient_scale),
            (*this)(options.row_values),
            options.loss_scale};
  }

  template <class T>
  candor::Mixup<T, Device> operator()(candor::Mixup<T> mixup) {
    return {(*this)(mixup.partners), mixup.mu, (*this)(mixup.current_mu)};
  }

  template <template <class, class> class Part, class T, class Space>
    requires(Part<T, Space>::field != candor::Field::mixup)
  Part<T, Device> operator()(Part<T, Space> part) {
    const auto [view] = part;
    return {(*this)(view)};
  }

  template <class... Parts>
  auto operator()(candor::Supervision<Parts...> supervision) {
    return candor::Supervision{(*this)(static_cast<Parts>(supervision))...};
  }

  template <class S>
  auto of(S& source) {
    if constexpr (requires { (*this)(source); }) {
      return (*this)(source);
    } else if constexpr (candor::VectorLike<S>) {
      return (*this)(VectorView(source));
    } else if constexpr (candor::MatrixLike<S>) {
      return (*this)(MatrixView(source));
    } else {
      return source;
    }
  }

  void copy_back() const {
    for (const Copy& copy : copies_) {
      if (copy.output == nullptr) continue;
      gpu().context().copy(copy.output, copy.device, copy.bytes, cudaMemcpyDeviceToHost);
    }
  }

 private:
  struct Copy {
    const std::byte* host;
    Index bytes;
    candor::DeviceVector<std::byte> memory;
    std::byte* device = nullptr;
    std::byte* output = nullptr;
  };

  template <class T>
  T* copy_of(T* data, Index count) {
    const auto* host = reinterpret_cast<const std::byte*>(data);
    const Index bytes = count * Index{sizeof(T)};
    auto copy = std::find_if(copies_.begin(), copies_.end(), [&](const Copy& other) {
      return other.host == host && other.bytes == bytes;
    });
    if (copy == copies_.end()) {
      const auto offset = static_cast<Index>(reinterpret_cast<std::uintptr_t>(host) % 16);
      copy = copies_.insert(copy, {host, bytes, candor::DeviceVector<std::byte>{offset + bytes}});
      copy->device = copy->memory.data() + offset;
      gpu().context().copy(copy->device, host, bytes, cudaMemcpyHostToDevice);
    }
    if constexpr (!std::is_const_v<T>) copy->output = reinterpret_cast<std::byte*>(data);
    return reinterpret_cast<T*>(copy->device);
  }

  std::list<Copy> copies_;
};

/// `call(gpu(), arguments...)`, with the host's views and containers copied there and back. The
/// outputs come back even if the device has met a bad value.
template <class Call, class... Arguments>
auto on_device(Call call, Arguments&&... arguments) {
  Stage stage;
  const auto run = [&] { return call(gpu(), stage.of(arguments)...); };
  if constexpr (std::is_void_v<decltype(run())>) {
    run();
    stage.copy_back();
    gpu().synchronize();
  } else {
    const auto result = run();
    stage.copy_back();
    return to_host(gpu(), result);
  }
}

template <class L, class... Arguments>
auto evaluate_on_device(const L& loss, Arguments&&... arguments) {
  return on_device([&](const Cuda& executor,
                       auto... staged) { return candor::evaluate(executor, loss, staged...); },
                   arguments...);
}

/// The work that `queue()` has put on the stream, to be replayed.
class Captured {
 public:
  template <class Queue>
  explicit Captured(Queue queue) {
    check_cuda("begin", cudaStreamBeginCapture(gpu().stream(), cudaStreamCaptureModeGlobal));
    try {
      queue();
    } catch (...) {
      if (cudaStreamEndCapture(gpu().stream(), &graph_) == cudaSuccess) cudaGraphDestroy(graph_);
      cudaGetLastError();
      throw;
    }
    check_cuda("end", cudaStreamEndCapture(gpu().stream(), &graph_));
    check_cuda("instantiate", cudaGraphInstantiate(&executable_, graph_));
  }

  Captured(const Captured&) = delete;
  Captured& operator=(const Captured&) = delete;

  ~Captured() {
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }

  void replay() const { check_cuda("replay", cudaGraphLaunch(executable_, gpu().stream())); }

  [[nodiscard]] std::size_t launches() const {
    std::size_t count = 0;
    check_cuda("count", cudaGraphGetNodes(graph_, nullptr, &count));
    return count;
  }

 private:
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

/// Overwrites device memory that a graph may have captured.
template <class Target, class Source>
void refill(Target& target, const Source& source) {
  gpu().copy(candor::detail::entries_of(source), candor::detail::entries_of(target));
}

}  // namespace test
