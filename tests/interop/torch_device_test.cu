// Through nvcc this is for a GPU. On the emulator, tensors on the CPU stand in for a GPU's.

#include <candor/cuda.cuh>
#ifdef __CUDACC__
#include <candor/interop/torch.cuh>

#include "manual/torch_cuda.hpp"
#endif

#include "interop/tensors.hpp"

namespace test {
namespace {

#ifdef __CUDACC__
using Executor = libtorch::CurrentStream;
#else
struct Executor : candor::detail::OneRank {
  using Space = candor::Device;
  static constexpr c10::DeviceType device_type = at::kCPU;

  candor::Cuda cuda;

  /// PyTorch's own work is not queued behind the emulator's, so that has to be done by the end.
  template <class Work>
  auto run(c10::Device /*device*/, Work work) const {
    const std::shared_ptr<void> wait{nullptr,
                                     [](void* /*nothing*/) { cudaStreamSynchronize(nullptr); }};
    return work(cuda);
  }
};
#endif

TEST_CASE("LibTorch on a device: a loss and a method") {
  using Types = libtorch::Dtypes<float, at::BFloat16>;
  const Executor executor;
#ifdef __CUDACC__
  const c10::cuda::CUDAStreamGuard not_the_default{c10::cuda::getStreamFromPool()};
#endif
  for (const auto type : {at::kFloat, at::kBFloat16}) {
    const TensorBatch batch{type, Executor::device_type};
    const at::Tensor log_p = batch.logits.to(at::kFloat).log_softmax(1);
    batch.check_same(libtorch::evaluate<Types>(executor, candor::CrossEntropy{},
                                               batch.logits.t().contiguous().t(), batch.labels,
                                               {candor::Reduction::none})
                         .value,
                     at::nll_loss(log_p, batch.labels, {}, at::Reduction::None));

    const at::Tensor sets = batch.candidates.cpu();
    auto method = executor.run(batch.logits.device(), [&](const candor::Cuda& cuda) {
      return to_device(cuda, candor::proden(libtorch::matrix_view<const std::uint8_t>(sets)));
    });
    const at::Tensor ids = at::arange(TensorBatch::rows).to(batch.logits.device());
    const at::Tensor first = libtorch::step<Types>(executor, method, ids, batch.logits).value;
    const at::Tensor second = libtorch::step<Types>(executor, method, ids, batch.logits).value;
    const at::Tensor learned = log_p.detach().masked_fill(~batch.candidates, -inf).softmax(1);
    batch.check_same(first, -(batch.targets * log_p).sum(1).mean());
    batch.check_same(second, -(learned * log_p).sum(1).mean());
    check_refused(
        [&] { return libtorch::step<Types>(executor, method, ids, batch.logits.to(at::kMeta)); },
        "must lie on a GPU");
  }
}

}  // namespace
}  // namespace test
