// That the emulator finds the mistakes that it is there for, and what only it can show.

#include <array>

#include "cuda/rig.cuh"

namespace test {
namespace {

/// Each thread takes the number of the one `distance` further on.
std::vector<int> pass_around(int distance, bool with_barrier) {
  // Shared memory keeps what the last block has left, which must not happen to be right.
  static int launches = 0;
  const int offset = 1000 * ++launches;
  candor::DeviceVector<int> output{128};
  candor::detail::launch(gpu().stream(), {2, 64}, [=, taken = output.data()] {
    __shared__ std::array<int, 64> numbers;
    const auto own = static_cast<int>(blockIdx.x * 64 + threadIdx.x);
    numbers[threadIdx.x] = own + offset;
    if (with_barrier) __syncthreads();
    taken[own] = VectorView{numbers}[std::clamp(own % 64 + distance, 0, 63)] - offset;
  });
  return to_host(gpu(), output);
}

TEST_CASE("the emulator shows a missing barrier, whichever way the data flows") {
  const int distance = GENERATE(-32, -1, 1, 32);
  std::vector<int> expected;
  for (int i = 0; i < 128; ++i)
    expected.push_back(i / 64 * 64 + std::clamp(i % 64 + distance, 0, 63));
  CHECK(pass_around(distance, true) == expected);
  // In either order of the blocks.
  CHECK(pass_around(distance, false) != expected);
  CHECK(pass_around(distance, false) != expected);
}

TEST_CASE("the emulator refuses a barrier or a shuffle that some threads skip") {
  const unsigned taking_part = GENERATE(1U, 32U, 40U);
  const bool shuffles = GENERATE(false, true);
  candor::detail::launch(gpu().stream(), {1, 64}, [=] {
    if (threadIdx.x >= taking_part) return;
    shuffles ? static_cast<void>(__shfl_sync(candor::detail::whole_warp, 1, 0)) : __syncthreads();
  });
  if (shuffles && taking_part == 32) {
    CHECK_NOTHROW(gpu().synchronize());
  } else {
    check_refused<candor::CudaError>([] { gpu().synchronize(); }, "wait at different places");
  }
}

TEST_CASE("whichever call to CUDA or cuBLAS fails, CudaError is thrown") {
  const Matrix<float> rows{{1, 0}, {1, 0.1F}, {0, 1}};
  const auto train = [&] {
    const Cuda executor{gpu().stream()};
    auto method =
        to_device(executor, candor::pals({std::array{0, 0, 1}, 2}, {}, candor::ExactIndex{}));
    const auto ids = to_device(executor, std::array{0, 1, 2});
    auto logits = to_device(executor, rows);
    method.observe(executor, ids, logits, logits);
    method.begin_epoch(executor, {});
    return to_host(executor, method.step(executor, ids, logits, logits)).value;
  };
  for (int calls = 0;; ++calls) {
    CAPTURE(calls);
    bool thrown = false;
    emulator::plan_failure(calls);
    try {
      train();
    } catch (const candor::CudaError&) {
      thrown = true;
    }
    const bool failed = emulator::plan_failure(-1);
    REQUIRE(thrown == failed);
    if (failed) continue;
    CHECK(calls > 100);
    break;
  }
}

}  // namespace
}  // namespace test
