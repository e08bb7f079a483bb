#pragma once

#include <utility>
#include <vector>

#include <candor/method/mixup.hpp>

#include "trainer/method.hpp"

namespace trainer {

/// One network under mixup. Mixed logits must not reach an updater, so a pass to observe comes
/// before each epoch.
template <class Supervisor>
class MixupMethod : public Method {
 public:
  MixupMethod(const MethodSetup& setup, Supervisor method, bool mixes = true)
      : Method{setup}, method_{std::move(method)}, mixes_{mixes} {}

 protected:
  [[nodiscard]] const auto& updater() const { return method_.updater(); }

  void keep_own(const State& state) override {
    state.policy("method", method_);
    state.numbers("steps", steps_);
  }

  double run_epoch(candor::Progress progress) override {
    constexpr bool chooses_rows = requires { method_.training_ids(); };
    // An untrained network has nothing to show but its features.
    if (progress.epoch > 0 || chooses_rows) observe_all(method_);
    method_.begin_epoch(candor::par, progress);
    const Step step = [this](Ids ids, const Inputs& inputs) { return mixed_step(ids, inputs); };
    if constexpr (chooses_rows) {
      return train_on(method_.training_ids(), step);
    } else {
      return train_on(shuffled_rows(), step);
    }
  }

 private:
  double mixed_step(Ids ids, const Inputs& inputs) {
    partners_.resize(ids.size());
    auto mixup = candor::draw_mixup(partners_, {.seed = setup().seed, .step = steps_++});
    if (!mixes_) mixup.mu = 1;
    mixed_.resizeLike(inputs);
    candor::mix(candor::par, mixup, inputs, mixed_);
    return descend(learner(), mixed_, [&](const auto& logits, auto& gradient) {
      return method_.mixed_step(candor::par, ids, mixup, logits, gradient).value;
    });
  }

  Supervisor method_;
  bool mixes_;
  std::vector<Index> partners_;
  Inputs mixed_;
  Index steps_ = 0;
};

}  // namespace trainer
