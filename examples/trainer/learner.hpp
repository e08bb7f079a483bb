#pragma once

#include <cstdint>

#include <Eigen/Core>
#include <candor/core/schedule.hpp>

#include "trainer/network.hpp"
#include "trainer/optimizer.hpp"

namespace trainer {

/// A network and its optimiser. It knows nothing of labels.
class Learner {
 public:
  Learner(Index inputs, Index classes, const OptimizerOptions& optimizer, std::uint64_t seed)
      : network_{inputs, classes, seed}, optimizer_{optimizer, network_.parameters().size()} {}

  void begin_epoch(candor::Progress progress) { optimizer_.begin_epoch(progress); }

  [[nodiscard]] Network& network() { return network_; }

  /// The logits for a training step.
  const Eigen::MatrixXf& forward(const Inputs& inputs) {
    return network_.forward(inputs, Network::Mode::training);
  }

  /// The logits in evaluation mode.
  const Eigen::MatrixXf& infer(const Inputs& inputs) {
    return network_.forward(inputs, Network::Mode::evaluation);
  }

  /// Ends the step that `forward` began. A second head may add a gradient for the features.
  void descend(const Inputs& inputs, const Eigen::MatrixXf& of_logits,
               const Eigen::MatrixXf& of_features = {}) {
    network_.backward(inputs, of_logits, of_features);
    optimizer_.step(network_.parameters(), network_.gradient());
  }

  void keep(const State& state) {
    network_.keep(state);
    optimizer_.keep(state);
  }

 private:
  Network network_;
  Optimizer optimizer_;
};

}  // namespace trainer
