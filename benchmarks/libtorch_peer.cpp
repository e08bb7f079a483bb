// The losses of torch_losses.py without Python. It takes a loss, the folder in which Candor left
// its inputs and results, and a number of threads; checks that it agrees; and prints a call's
// seconds.

#include <chrono>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/autograd.h>

#include "table_file.hpp"

namespace {

using at::Tensor;

struct Batch {
  Tensor logits;
  Tensor noisy;
  Tensor labels;
  Tensor targets;
  Tensor candidates;
};

Tensor ce(const Batch& batch) {
  return at::cross_entropy_loss(batch.logits, batch.labels, {}, at::Reduction::Mean, -100, 0.1);
}

Tensor sr(const Batch& batch) {
  const Tensor length = batch.logits.norm(2, {1}, true).clamp_min(1e-12);
  const Tensor log_s = (batch.logits / (0.5 * length)).log_softmax(1);
  const Tensor penalty = (0.1 * log_s.clamp_min(-7 * std::numbers::ln10)).exp().sum(1).mean();
  return at::nll_loss(log_s, batch.labels) + 1.2 * penalty;
}

Tensor evidential(const Batch& batch) {
  const Tensor alpha = batch.logits.relu() + 1;
  const Tensor strength = alpha.sum(1, true);
  const Tensor p = alpha / strength;
  const Tensor fit = ((batch.targets - p).square() + p * (1 - p) / (strength + 1)).sum(1);
  const Tensor a = alpha.masked_fill(batch.candidates, 1);
  const Tensor total = a.sum(1);
  const auto classes = static_cast<double>(a.size(1));
  const double flat = std::lgamma(classes);  // NOLINT(concurrency-mt-unsafe)
  const Tensor own = ((a - 1) * a.digamma() - a.lgamma()).sum(1);
  return (fit + own + total.lgamma() - flat - (total - classes) * total.digamma()).mean();
}

Tensor em(const Batch& batch) {
  const Tensor log_q = batch.logits.log_softmax(1);
  const Tensor log_r = batch.noisy.log_softmax(1);
  const Tensor q = log_q.exp();
  const Tensor log_prior = batch.targets.clamp_min(1e-9).log();
  const Tensor log_a = (log_prior + log_q - q.sum(0).log()).log_softmax(1);
  const Tensor log_b = (log_r + log_prior).log_softmax(1);
  const Tensor prior_term = (log_a.exp() * (log_a - log_q)).sum(1).mean();
  const Tensor e_step_term = (q.detach() * (log_q.detach() - log_b)).sum(1).mean();
  return at::nll_loss(log_r, batch.labels) + prior_term + e_step_term;
}

template <class T = float>
Tensor read_tensor(const std::filesystem::path& path) {
  auto table = bench::read_table<T>(path);
  return at::from_blob(table.data(), {table.rows(), table.columns()},
                       c10::CppTypeToScalarType<T>::value)
      .clone();
}

double seconds_per_call(const std::string& name, const std::filesystem::path& folder) {
  const std::map<std::string, Tensor (*)(const Batch&)> losses{
      {"ce", ce}, {"sr", sr}, {"evidential", evidential}, {"em", em}};
  const auto loss = losses.at(name);
  const Batch batch{read_tensor(folder / "logits").requires_grad_(),
                    read_tensor(folder / "noisy").requires_grad_(),
                    read_tensor<std::int64_t>(folder / "labels").flatten(),
                    read_tensor(folder / "targets"),
                    read_tensor<std::uint8_t>(folder / "candidates") != 0};
  std::vector<Tensor> heads{batch.logits};
  if (name == "em") heads.push_back(batch.noisy);
  const auto gradients = [&] { return torch::autograd::grad({loss(batch)}, heads); };

  const Tensor expected = read_tensor(folder / "gradient");

  if (!gradients()[0].allclose(expected, 0, 1e-3 * expected.abs().max().item<double>())) {
    throw std::runtime_error{"LibTorch's gradient is not Candor's"};
  }
  for (int warming = 0; warming < 2; ++warming) gradients();
  const auto start = std::chrono::steady_clock::now();
  for (int calls = 1;; ++calls) {
    gradients();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (calls >= 3 && taken.count() >= 0.5) return taken.count() / calls;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error{"usage: libtorch_peer LOSS FOLDER THREADS"};
  at::set_num_threads(std::stoi(argv[3]));
  std::cout << seconds_per_call(argv[1], argv[2]) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
