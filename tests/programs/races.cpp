// For ThreadSanitizer. It runs on plain threads, since an uninstrumented oneTBB gives false
// reports.

#include <numeric>
#include <thread>
#include <vector>

#include <candor/analysis/label_noise.hpp>
#include <candor/cpu/sequential.hpp>
#include <candor/method/pals.hpp>
#include <candor/method/robust_pll.hpp>

namespace {

using candor::Index;

struct PlainThreads {
  static Index concurrency() { return 3; }

  static void run(Index workers, candor::detail::TaskRef task) {
    std::vector<std::thread> threads;
    for (Index worker = 0; worker < workers; ++worker) threads.emplace_back(task, worker);
    for (std::thread& thread : threads) thread.join();
  }
};

constexpr candor::detail::CpuExecutor<PlainThreads, candor::detail::NativeIsa> threads{};

bool neighbours_agree() {
  candor::Random random{1};
  candor::Matrix<float> features(1500, 64);
  for (Index at = 0; at < features.rows() * 64; ++at) {
    features.data()[at] = static_cast<float>(random.normal() / static_cast<double>(1 + at % 64));
  }
  const candor::CandidateSets sets{
      candor::symmetric_noise(threads, std::vector<int>(1500), 3, {.rate = 0.6}), 3};
  const candor::ExactIndex index;
  candor::NeighbourGraph nearest;
  index.prepare(threads, features).query(threads, features, 1, nearest);
  const candor::ApproximateIndex descent{{.recall = 0.999}};
  candor::NeighbourGraph shared;
  candor::NeighbourGraph alone;
  descent.build_graph(threads, features, 15, shared);
  descent.build_graph(candor::seq, features, 15, alone);
  return nearest.neighbours(1499, 0) == 1499 && shared == alone &&
         candor::knn_pseudo_labels(threads, features, sets) ==
             candor::knn_pseudo_labels(candor::seq, features, sets);
}

bool agree(Index rows, Index classes) {
  auto method = candor::robust_pll({std::vector<int>(static_cast<std::size_t>(rows)), classes},
                                   {.kl_weight = 1});
  std::vector<Index> ids(static_cast<std::size_t>(rows));
  std::iota(ids.begin(), ids.end(), 0);
  const candor::Matrix<float> logits(rows, classes, 2);

  // Two threads share one method through its const members, and each starts workers of its own.
  const auto evaluate = [&](double& value) {
    candor::SupervisionBuffer buffer;
    candor::Matrix<float> gradient(rows, classes);
    value = method.evaluate(threads, logits, method.read(threads, ids, buffer), gradient).value;
  };
  double first = 0;
  double second = 0;
  std::thread other{evaluate, std::ref(first)};
  evaluate(second);
  other.join();
  return first == second && first == method.step(threads, ids, logits, candor::no_gradient).value;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  return agree(9000, 10) && agree(600, 399) && neighbours_agree() ? 0 : 1;
}
