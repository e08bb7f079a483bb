#pragma once

#include <cstdint>

#include <Eigen/Core>

#include "trainer/optimizer.hpp"

namespace trainer {

/// A linear layer that predicts the given label from the features joined with the clean logits. No
/// gradient flows into those logits.
class TransitionHead {
 public:
  TransitionHead(Index features, Index classes, const OptimizerOptions& optimizer,
                 std::uint64_t seed);

  void begin_epoch(candor::Progress progress) { optimizer_.begin_epoch(progress); }

  const Eigen::MatrixXf& forward(const Eigen::MatrixXf& features,
                                 const Eigen::MatrixXf& clean_logits);

  /// Takes a step, and returns the gradient for the features.
  const Eigen::MatrixXf& descend(const Eigen::MatrixXf& of_logits);

  void keep(const State& state) {
    state.numbers("parameters", parameters_);
    optimizer_.keep(state);
  }

 private:
  /// The last row is the bias.
  [[nodiscard]] Eigen::Map<Eigen::MatrixXf> as_weights(Eigen::VectorXf& flat) const {
    return {flat.data(), features_ + classes_ + 1, classes_};
  }

  Index features_;
  Index classes_;
  Eigen::VectorXf parameters_;
  Eigen::VectorXf gradient_;
  Optimizer optimizer_;
  Eigen::MatrixXf joined_;
  Eigen::MatrixXf logits_;
  Eigen::MatrixXf of_features_;
};

}  // namespace trainer
