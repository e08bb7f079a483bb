#pragma once

#include <cstdint>
#include <optional>

#include <Eigen/Core>
#include <candor/core/schedule.hpp>

#include "trainer/state.hpp"

namespace trainer {

using candor::Index;

struct OptimizerOptions {
  /// SGD has momentum 0.9.
  enum class Kind : std::uint8_t { sgd, adam } kind = Kind::sgd;
  /// The rate falls along a cosine, or steps to a tenth after two thirds of the epochs.
  enum class Decay : std::uint8_t { none, cosine, step } decay = Decay::cosine;
  float rate = 0.01F;
  float weight_decay = 0;
  std::optional<float> max_gradient_norm{};
};

/// SGD and Adam as PyTorch has them, on one flat vector of parameters.
class Optimizer {
 public:
  Optimizer(OptimizerOptions options, Index parameters);

  void begin_epoch(candor::Progress progress);
  void step(Eigen::VectorXf& parameters, const Eigen::VectorXf& gradient);
  void keep(const State& state);

 private:
  [[nodiscard]] float clipping(const Eigen::VectorXf& gradient) const;

  OptimizerOptions options_;
  float rate_;
  Index steps_ = 0;
  Eigen::ArrayXf first_moment_;
  Eigen::ArrayXf second_moment_;
};

}  // namespace trainer
