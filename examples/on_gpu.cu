// A linear classifier learns from candidate sets on the GPU. Its step is captured once, and
// replayed.
#include <algorithm>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <vector>

#include <candor/cuda.cuh>

namespace {

using candor::Index;
using View = candor::MatrixView<float, candor::Device>;

constexpr Index rows = 1000;
constexpr Index dimensions = 20;
constexpr Index classes = 5;
constexpr Index epochs = 60;

void check(cudaError_t outcome) {
  if (outcome != cudaSuccess) throw std::runtime_error{cudaGetErrorString(outcome)};
}

/// output = kept output + scale a b. It stands for your network.
void multiply(const candor::Cuda& gpu, View a, View b, float scale, float kept, View output) {
  gpu.for_each(output.rows() * output.columns(), [=] __device__(Index at) {
    const Index i = at / output.columns();
    const Index j = at % output.columns();
    float sum = 0;
    for (Index n = 0; n < a.columns(); ++n) sum += a(i, n) * b(n, j);
    output(i, j) = kept * output(i, j) + scale * sum;
  });
}

}  // namespace

int main() try {
  // The true class has the largest of the first features. Each other one is a candidate by a coin.
  candor::Random random{1};
  candor::Matrix<float> features(rows, dimensions);
  candor::Matrix<int> candidates(rows, classes);
  const auto top_class = [](const float* row) {
    return std::max_element(row, row + classes) - row;
  };
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < dimensions; ++j) features(i, j) = static_cast<float>(random.normal());
    for (Index j = 0; j < classes; ++j) candidates(i, j) = static_cast<int>(random.below(2));
    candidates(i, top_class(&features(i, 0))) = 1;
  }
  std::vector<Index> all(rows);
  std::iota(all.begin(), all.end(), 0);

  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  const candor::Cuda gpu{stream};
  auto method = to_device(gpu, candor::proden(candidates));
  const auto ids = to_device(gpu, all);
  auto x = to_device(gpu, features);
  auto weights = to_device(gpu, candor::Matrix<float>(dimensions, classes));
  auto logits = to_device(gpu, candor::Matrix<float>(rows, classes));
  candor::DeviceMatrix<float> gradient{rows, classes};
  const auto step = [&] {
    multiply(gpu, x, weights, 1, 0, logits);
    auto result = method.step(gpu, ids, logits, gradient);
    multiply(gpu, x.view().transposed(), gradient, -3, 1, weights);
    return result;
  };

  // The first step allocates what the others need.
  std::cout << "loss " << to_host(gpu, step()).value;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  const auto result = step();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph));
  for (Index epoch = 1; epoch < epochs; ++epoch) {
    method.begin_epoch(gpu, {.epoch = epoch, .epochs = epochs});
    check(cudaGraphLaunch(replay, stream));
  }
  std::cout << " fell to " << to_host(gpu, result).value << '\n';

  const candor::Matrix<float> scores = to_host(gpu, logits);
  Index right = 0;
  for (Index i = 0; i < rows; ++i)
    right += top_class(&scores(i, 0)) == top_class(&features(i, 0)) ? 1 : 0;
  std::cout << "found the true class of " << right << " of " << rows << " rows\n";
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
