#pragma once

#include <algorithm>
#include <utility>

#include <candor/method/em.hpp>

#include "trainer/method.hpp"
#include "trainer/transition_head.hpp"

namespace trainer {

/// A fifth of training, but no more than the paper's 10 epochs.
inline Index warm_up_epochs(const MethodSetup& setup) {
  return std::clamp<Index>(setup.recipe.epochs / 5, 1, 10);
}

/// The EM objective in a training loop: a second head, and a pass to observe before each epoch.
template <class Prior>
class EmMethod : public Method {
 public:
  using Supervisor = candor::Supervisor<candor::EmObjective, Prior>;

  EmMethod(const MethodSetup& setup, Supervisor method)
      : Method{setup},
        method_{std::move(method)},
        head_{Network::width, setup.classes(), setup.recipe.optimizer, setup.seed} {}

  std::optional<NoiseEstimate> estimate_noise() override { return noise_in_labels(); }

 protected:
  [[nodiscard]] const Prior& prior() const { return method_.updater(); }

  void keep_own(const State& state) override {
    state.policy("method", method_);
    head_.keep(state.part("head"));
  }

  double run_epoch(candor::Progress progress) override {
    if (Supervisor::observes) observe_all(method_);
    method_.begin_epoch(candor::par, progress);
    head_.begin_epoch(progress);
    return train_on(shuffled_rows(), [&](Ids ids, const Inputs& inputs) {
      const Eigen::MatrixXf& clean = learner().forward(inputs);
      const Eigen::MatrixXf& noisy = head_.forward(learner().network().features(), clean);
      of_clean_.resizeLike(clean);
      of_noisy_.resizeLike(noisy);
      const auto result = method_.step(candor::par, ids, candor::Heads{clean, noisy},
                                       candor::Heads{of_clean_, of_noisy_});
      learner().descend(inputs, of_clean_, head_.descend(of_noisy_));
      return result.value;
    });
  }

 private:
  Supervisor method_;
  TransitionHead head_;
  Eigen::MatrixXf of_clean_;
  Eigen::MatrixXf of_noisy_;
};

}  // namespace trainer
