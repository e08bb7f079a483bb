#include "trainer/network.hpp"

#include <cmath>

#include "trainer/blocks.hpp"

namespace trainer {

void initialise_linear(Eigen::Ref<Eigen::VectorXf> parameters, Index inputs,
                       candor::Random& random) {
  const double bound = 1 / std::sqrt(static_cast<double>(inputs));
  for (float& value : parameters) value = static_cast<float>(bound * (2 * random.uniform() - 1));
}

// A unit's ReLU and normalisation need only its own column, so threads share a layer out by units.

Network::Network(Index inputs, Index classes, std::uint64_t seed) {
  Index size = 0;
  for (Layer& layer : hidden_) {
    layer = {size, size == 0 ? inputs : width, width};
    size += (layer.inputs + 3) * width;
  }
  last_ = {size, width, classes};
  parameters_.setZero(size + (width + 1) * classes);
  gradient_ = parameters_;

  candor::Random random{seed};
  const auto initialise = [&](const Layer& layer) {
    initialise_linear(parameters_.segment(layer.offset, (layer.inputs + 1) * layer.units),
                      layer.inputs, random);
  };
  for (const Layer& layer : hidden_) {
    initialise(layer);
    layer.scale(parameters_).setOnes();
  }
  initialise(last_);
}

const Eigen::MatrixXf& Network::forward(const Inputs& inputs, Mode mode) {
  mode_ = mode;
  auto& [first, second, third] = hidden_;
  forward(first, inputs);
  forward(second, first.output);
  forward(third, second.output);
  logits_.noalias() = third.output * last_.weights(parameters_);
  logits_.rowwise() += last_.bias(parameters_).transpose();
  return logits_;
}

template <class Below>
void Network::forward(Hidden& layer, const Below& below) {
  layer.rectified.resize(below.rows(), width);
  layer.output.resize(below.rows(), width);
  for_each_block(width, [&](Index /*block*/, Index first, Index count) {
    layer.rectified.middleCols(first, count).noalias() =
        below * layer.weights(parameters_).middleCols(first, count);
    for (Index unit = first; unit < first + count; ++unit) forward_unit(layer, unit);
  });
}

void Network::forward_unit(Hidden& layer, Index unit) {
  constexpr float momentum = 0.1F;
  constexpr float epsilon = 1e-5F;
  auto x = layer.rectified.col(unit).array();
  x = (x + layer.bias(parameters_)[unit]).max(0.0F);
  float mean = layer.running_mean[unit];
  float variance = layer.running_variance[unit];
  if (mode_ == Mode::training) {
    const auto rows = static_cast<float>(x.size());
    mean = x.mean();
    variance = (x - mean).square().mean();
    layer.running_mean[unit] = std::lerp(layer.running_mean[unit], mean, momentum);
    layer.running_variance[unit] =
        std::lerp(layer.running_variance[unit], variance * rows / (rows - 1), momentum);
  }
  layer.mean[unit] = mean;
  layer.inverse_deviation[unit] = 1 / std::sqrt(variance + epsilon);
  const float gain = layer.inverse_deviation[unit] * layer.scale(parameters_)[unit];
  layer.output.col(unit) = (x - mean) * gain + layer.shift(parameters_)[unit];
}

void Network::backward(const Inputs& inputs, const Eigen::MatrixXf& of_logits,
                       const Eigen::MatrixXf& of_features) {
  auto& [first, second, third] = hidden_;
  last_.weights(gradient_).noalias() = third.output.transpose() * of_logits;
  last_.bias(gradient_) = of_logits.colwise().sum().transpose();
  backward(third, second.output, last_, of_logits, of_features);
  backward(second, first.output, third, third.delta);
  backward(first, inputs, second, second.delta);
}

void Network::keep(const State& state) {
  state.numbers("parameters", parameters_);
  for (std::size_t n = 0; n < hidden_.size(); ++n) {
    const State layer = state.part(std::to_string(n));
    layer.numbers("running_mean", hidden_[n].running_mean);
    layer.numbers("running_variance", hidden_[n].running_variance);
  }
}

Inputs Network::input_gradient() {
  const Hidden& first = hidden_.front();
  return first.delta * first.weights(parameters_).transpose();
}

template <class Below>
void Network::backward(Hidden& layer, const Below& below, const Layer& above,
                       const Eigen::MatrixXf& delta, const Eigen::MatrixXf& extra) {
  layer.delta.resize(below.rows(), width);
  for_each_block(width, [&](Index /*block*/, Index first, Index count) {
    auto own = layer.delta.middleCols(first, count);
    own.noalias() = delta * above.weights(parameters_).middleRows(first, count).transpose();
    if (extra.size() > 0) own += extra.middleCols(first, count);
    for (Index unit = first; unit < first + count; ++unit) backward_unit(layer, unit);
    layer.weights(gradient_).middleCols(first, count).noalias() = below.transpose() * own;
  });
}

void Network::backward_unit(Hidden& layer, Index unit) {
  auto delta = layer.delta.col(unit).array();
  const auto x = layer.rectified.col(unit).array();
  const auto normalised = (x - layer.mean[unit]) * layer.inverse_deviation[unit];
  const auto rows = static_cast<float>(x.size());
  const float of_shift = layer.shift(gradient_)[unit] = delta.sum();
  const float of_scale = layer.scale(gradient_)[unit] = (delta * normalised).sum();
  const float gain = layer.inverse_deviation[unit] * layer.scale(parameters_)[unit];
  // In evaluation the mean and the variance are constants.
  const float share = mode_ == Mode::training ? 1 / rows : 0;
  delta = gain * (delta - of_shift * share - normalised * (of_scale * share));
  for (Index i = 0; i < x.size(); ++i) delta[i] = x[i] > 0 ? delta[i] : 0.0F;
  layer.bias(gradient_)[unit] = delta.sum();
}

}  // namespace trainer
