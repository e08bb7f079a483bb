#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include "candor/cuda.cuh"
#include "candor/interop/torch.hpp"

namespace candor::libtorch {

/// The executor for tensors on a GPU. Each call runs on its logits' device, and on the stream that
/// is PyTorch's current one there. Copies share a `Cuda` executor for each stream.
/// @code
/// const candor::libtorch::CurrentStream gpu;
/// auto on_gpu = gpu.run(logits.device(), [&](const candor::Cuda& cuda) {
///   return candor::to_device(cuda, candor::proden(candidates));
/// });
/// candor::libtorch::step<candor::libtorch::Dtypes<float>>(gpu, on_gpu, ids, logits);
/// @endcode
class CurrentStream : public candor::detail::OneRank {
 public:
  using Space = Device;
  static constexpr c10::DeviceType device_type = c10::DeviceType::CUDA;

  /// Makes `device` the current one, calls `work` with the `Cuda` executor of its current stream,
  /// and returns the result. Use it for `to_device`, `to_host`, `begin_epoch` and checkpoints.
  template <class Work>
  auto run(c10::Device device, Work work) const {
    const c10::cuda::CUDAGuard guard{device};
    const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream();
    // The backward pass has threads of its own.
    const std::scoped_lock lock{shared_->mutex};
    const auto found =
        shared_->executors.try_emplace({stream.device_index(), stream.id()}, stream.stream());
    return work(std::as_const(found.first->second));
  }

 private:
  struct Shared {
    std::recursive_mutex mutex;
    std::map<std::pair<c10::DeviceIndex, c10::StreamId>, Cuda> executors;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace candor::libtorch
