// Runs each kind of kernel that shares memory on real threads, for ThreadSanitizer. With an
// argument, it runs a kernel that lacks a barrier instead.

#include <array>
#include <iostream>
#include <numeric>

#include <candor/cuda.cuh>

namespace {

using candor::Index;

void lack_a_barrier(const candor::Cuda& gpu) {
  candor::DeviceVector<unsigned> output{64};
  candor::detail::launch(gpu.stream(), {1, 64}, [taken = output.data()] {
    __shared__ std::array<unsigned, 64> numbers;
    numbers[threadIdx.x] = threadIdx.x;
    taken[threadIdx.x] = numbers[63 - threadIdx.x];
  });
  gpu.synchronize();
}

/// Each updater that has a kernel with a team.
void train(const candor::Cuda& gpu, Index classes) {
  const std::array labels{0, 1, 0, 1, 1};
  candor::Matrix<float> outputs(6, classes);
  for (Index i = 0; i < 6; ++i) outputs(i, 0) = static_cast<float>(i * i);
  const auto logits = to_device(gpu, outputs);
  auto clean = to_device(gpu, outputs);
  auto noisy = to_device(gpu, outputs);
  const auto ids = to_device(gpu, std::array{0, 1, 2, 3, 4, 2});
  auto em =
      to_device(gpu, candor::direction_agnostic_em({labels, classes}, {}, {.warm_up_epochs = 0}));
  em.observe(gpu, ids, candor::Heads{logits, logits});
  em.begin_epoch(gpu, {});
  std::cout << to_host(gpu, em.step(gpu, ids, candor::Heads{logits, logits},
                                    candor::Heads{clean, noisy}))
                   .value
            << '\n';
  if (classes > 100) return;
  auto compact = to_device(
      gpu, candor::transition_em({labels, classes}, {.warm_up_epochs = 1, .kept_classes = 2}));
  auto consensus = to_device(
      gpu, candor::Supervisor{
               candor::CrossEntropy{},
               candor::Consensus{{labels, classes}, candor::Matrix<float>(5, classes, 0.05F)}});
  auto proden = to_device(gpu, candor::proden({labels, classes}));
  auto nlnl = to_device(gpu, candor::Nlnl{{labels, classes}});
  const auto two_epochs = [&](auto& method) {
    for (const Index epoch : {0, 1}) {
      method.begin_epoch(gpu, {epoch, 2});
      std::cout << to_host(gpu, method.step(gpu, ids, logits, clean)).value << '\n';
    }
  };
  two_epochs(compact);
  two_epochs(consensus);
  two_epochs(proden);
  two_epochs(nlnl);
  auto pals = to_device(gpu, candor::pals({labels, classes}, {.k = 2}));
  pals.observe(gpu, ids, logits, logits);
  pals.begin_epoch(gpu, {});
  std::cout << to_host(gpu, pals.step(gpu, ids, logits, clean)).value << '\n';
}

}  // namespace

int main(int argc, char** /*argv*/) try {
  const candor::Cuda gpu;
  if (argc > 1) {
    lack_a_barrier(gpu);
  } else {
    for (const Index classes : {20, 300}) train(gpu, classes);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
