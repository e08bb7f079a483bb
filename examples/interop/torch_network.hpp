#pragma once

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/pooling.h>
#include <torch/nn/utils/clip_grad.h>
#include <torch/optim/sgd.h>
#include <candor/core/schedule.hpp>

// The parts of the LibTorch example that have nothing to do with labels.
namespace example {

using at::Tensor;
namespace nn = torch::nn;

/// The network and the optimiser that Zhou et al. use on MNIST, and a second head for EM.
class Learner {
 public:
  static constexpr int width = 128;

  Learner(int classes, double rate)
      : clean_{width, classes},
        noisy_{width + classes, classes},
        rate_{rate},
        optimizer_{parameters(), torch::optim::SGDOptions{rate}.momentum(0.9).weight_decay(1e-3)} {}

  [[nodiscard]] Tensor features(const Tensor& images) {
    return body_->forward(images.to(at::MemoryFormat::ChannelsLast));
  }
  [[nodiscard]] Tensor logits(const Tensor& features) { return clean_(features); }
  [[nodiscard]] Tensor noisy_logits(const Tensor& features, const Tensor& logits) {
    return noisy_(at::cat({features, logits.detach()}, 1));
  }

  /// The features and the logits of many images, in evaluation mode.
  std::pair<Tensor, Tensor> look_at(const Tensor& images) {
    const at::NoGradGuard no_gradients;
    body_->eval();
    std::vector<Tensor> parts = images.split(128);
    for (Tensor& part : parts) part = features(part);
    body_->train();
    const Tensor all = at::cat(parts);
    return {all, logits(all)};
  }

  void begin_epoch(candor::Progress now) {
    const double angle =
        std::numbers::pi * static_cast<double>(now.epoch) / static_cast<double>(now.epochs);
    optimizer_.param_groups().front().options().set_lr(rate_ * (1 + std::cos(angle)) / 2);
  }

  void descend(const Tensor& loss) {
    optimizer_.zero_grad();
    loss.backward();
    nn::utils::clip_grad_norm_(parameters(), 5);
    optimizer_.step();
  }

 private:
  [[nodiscard]] std::vector<Tensor> parameters() const {
    std::vector<Tensor> all = body_->parameters();
    all.insert(all.end(), {clean_->weight, clean_->bias, noisy_->weight, noisy_->bias});
    return all;
  }

  nn::Sequential body_{nn::Conv2d{nn::Conv2dOptions{1, 32, 3}.padding(1)},
                       nn::BatchNorm2d{32},
                       nn::MaxPool2d{2},
                       nn::ReLU{},
                       nn::Conv2d{nn::Conv2dOptions{32, 64, 3}.padding(1)},
                       nn::BatchNorm2d{64},
                       nn::MaxPool2d{2},
                       nn::ReLU{},
                       nn::Flatten{},
                       nn::Linear{64 * 7 * 7, width},
                       nn::BatchNorm1d{width},
                       nn::ReLU{}};
  nn::Linear clean_;
  nn::Linear noisy_;
  double rate_;
  torch::optim::SGD optimizer_;
};

/// Each image shifted by up to two pixels, and mirrored half of the time.
inline Tensor weak_view(const Tensor& images) {
  const auto rows = images.size(0);
  const auto side = at::arange(28);
  const Tensor down = side + at::randint(5, {rows, 1});
  const Tensor across =
      at::where(at::rand({rows, 1}) < 0.5, side, 27 - side) + at::randint(5, {rows, 1});
  return at::constant_pad_nd(images, {2, 2, 2, 2})
      .gather(2, down.view({rows, 1, 28, 1}).expand({rows, 1, 28, 32}))
      .gather(3, across.view({rows, 1, 1, 28}).expand({rows, 1, 28, 28}));
}

/// A weak view with another brightness, and with a square cut out.
inline Tensor strong_view(const Tensor& images) {
  const auto rows = images.size(0);
  const auto band = [&] { return (at::arange(28) - at::randint(28, {rows, 1})).abs() < 5; };
  const Tensor square = band().view({rows, 1, 28, 1}) & band().view({rows, 1, 1, 28});
  return (weak_view(images) * (0.6 + 0.8 * at::rand({rows, 1, 1, 1}))).masked_fill(square, 0);
}

}  // namespace example
