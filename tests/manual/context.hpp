#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <span>
#include <vector>

#include <candor/policies.hpp>
#if !defined(CANDOR_MANUAL_cuda) && !defined(CANDOR_MANUAL_torch_cuda)
#include <Eigen/Core>
#include <candor/candor.hpp>
#include <candor/interop/eigen.hpp>
#endif

// The names that the code of the manual and of the headers' examples takes for granted. That code
// is compiled and never called.
namespace manual {

using Ids = std::vector<candor::Index>;
using Table = candor::Matrix<float>;

struct Network {
  Table forward(const auto& /*inputs*/) const { return outputs; }
  Table clean_logits(const Ids& /*ids*/) const { return outputs; }
  std::pair<Table, Table> both_heads(const Ids& /*ids*/) const { return {outputs, outputs}; }
  [[nodiscard]] Table features() const { return outputs; }
  void backward(const auto&... /*gradients*/) {}

  Table outputs;
};

struct Loop {
  static std::vector<Ids> batches_of(std::span<const candor::Index> /*ids*/) { return {}; }
  static Table inputs_of(const Ids& /*ids*/) { return {}; }

  candor::Index K, epoch, epochs, samples, rows, step;  // NOLINT(readability-identifier-naming)
  Ids labels, ids, all_ids, own_ids;
  std::vector<Ids> batches, all_rows;
  candor::CandidateSets candidates;
  std::vector<candor::Vote> votes;
  std::vector<candor::VerifiedRow> verified;
  Table embeddings, features, queries, inputs, mixed, logits, gradient, of_clean, of_noisy;
  Table cross_validated, own_features, own_logits, network_gradient;
  Table probabilities, other_logits, other_gradient;
  std::vector<float> losses;
  Network net;
  candor::Supervisor<candor::CrossEntropy, candor::Proden<>> method;
};

struct Context : Loop {
#if defined(CANDOR_MANUAL_cuda)
  cudaStream_t stream;
  float* pointer;
  candor::VectorView<const int, candor::Device> ids;
  candor::MatrixView<float, candor::Device> gradient;
#elif defined(CANDOR_MANUAL_dlib)
  using Body = dlib::fc<3, dlib::input<dlib::matrix<float>>>;
  std::vector<dlib::matrix<float>> inputs;
#elif defined(CANDOR_MANUAL_dlpack)
  DLTensor ids, logits, gradient;
#elif defined(CANDOR_MANUAL_mlpack)
  arma::mat inputs, ids;
  ens::Adam optimizer;
#elif defined(CANDOR_MANUAL_torch) || defined(CANDOR_MANUAL_torch_cuda)
  at::Tensor ids, labels, inputs, logits;
#endif
};

}  // namespace manual
