#include "trainer/optimizer.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "trainer/blocks.hpp"

namespace trainer {

Optimizer::Optimizer(OptimizerOptions options, Index parameters)
    : options_{options},
      rate_{options.rate},
      first_moment_{Eigen::ArrayXf::Zero(parameters)},
      second_moment_{Eigen::ArrayXf::Zero(parameters)} {}

void Optimizer::begin_epoch(candor::Progress progress) {
  if (options_.decay == OptimizerOptions::Decay::cosine) {
    const float done = static_cast<float>(progress.epoch) / static_cast<float>(progress.epochs);
    rate_ = options_.rate * (1 + std::cos(std::numbers::pi_v<float> * done)) / 2;
  } else if (options_.decay == OptimizerOptions::Decay::step) {
    rate_ = 3 * progress.epoch < 2 * progress.epochs ? options_.rate : options_.rate / 10;
  }
}

void Optimizer::keep(const State& state) {
  state.numbers("steps", steps_);
  state.numbers("first_moment", first_moment_);
  if (options_.kind == OptimizerOptions::Kind::adam) state.numbers("second_moment", second_moment_);
}

float Optimizer::clipping(const Eigen::VectorXf& gradient) const {
  if (!options_.max_gradient_norm) return 1;
  Eigen::Array<float, block_count, 1> squares;
  for_each_block(gradient.size(), [&](Index block, Index first, Index count) {
    squares[block] = gradient.segment(first, count).squaredNorm();
  });
  return std::min(1.0F, *options_.max_gradient_norm / (std::sqrt(squares.sum()) + 1e-6F));
}

void Optimizer::step(Eigen::VectorXf& parameters, const Eigen::VectorXf& gradient) {
  static constexpr float beta1 = 0.9F;
  static constexpr float beta2 = 0.999F;
  // A dead unit's moments would decay into subnormal numbers, which many CPUs handle slowly.
  static constexpr float tiny = 1e-30F;
  const float clip = clipping(gradient);
  const auto steps = static_cast<float>(++steps_);
  const float first_correction = 1 / (1 - std::pow(beta1, steps));
  const float second_correction = 1 / (1 - std::pow(beta2, steps));
  for_each_block(parameters.size(), [&](Index /*block*/, Index first, Index count) {
    auto x = parameters.segment(first, count).array();
    auto m = first_moment_.segment(first, count);
    const auto g = clip * gradient.segment(first, count).array() + options_.weight_decay * x;
    if (options_.kind == OptimizerOptions::Kind::sgd) {
      m = beta1 * m + g + tiny;
      x -= rate_ * m;
    } else {
      auto v = second_moment_.segment(first, count);
      m = beta1 * m + (1 - beta1) * g + tiny;
      v = beta2 * v + (1 - beta2) * g.square() + tiny;
      x -= rate_ * first_correction * m / ((second_correction * v).sqrt() + 1e-8F);
    }
  });
}

}  // namespace trainer
