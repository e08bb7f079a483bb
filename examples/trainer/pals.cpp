// PALS in a training loop: a pass to observe, then mixup on the selected rows.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <vector>

#include <candor/cpu/parallel.hpp>
#include <candor/method/pals.hpp>

#include "trainer/methods.hpp"

namespace trainer {
namespace {

/// The paper's 0.25 evens out classes that noise has made unequal, but throws away most of a class
/// that truly is large. So delta rises to 0.75 as the classes' shares of the given labels spread.
double delta_for(const candor::CandidateSets& labels) {
  Eigen::ArrayXd mass = Eigen::ArrayXd::Zero(labels.classes());
  for (Index i = 0; i < labels.samples(); ++i) {
    for (const Index j : labels[i]) mass[j] += 1 / static_cast<double>(labels[i].size());
  }
  const auto used = static_cast<double>((mass > 0).count());
  const double variation = std::sqrt(std::max(used * (mass / mass.sum()).square().sum() - 1, 0.0));
  return std::clamp(2.5 * variation - 0.75, 0.25, 0.75);
}

candor::Pals<> supervisor_for(const MethodSetup& setup, PalsVariant variant) {
  const auto& [sets, votes] = setup.labels;
  candor::KnnPseudoLabellerOptions options{.delta = setup.options.delta, .seed = setup.seed};
  if (!options.delta && !votes) options.delta = delta_for(sets);
  if (!variant.augmentation) options.threshold = 1;
  candor::Pals<> method = votes ? candor::pals(*votes, options) : candor::pals(sets, options);
  if (variant.smoothing) return method;
  return {candor::CrossEntropy{}, method.updater()};
}

class Pals final : public Method {
 public:
  Pals(const MethodSetup& setup, PalsVariant variant)
      : Method{setup}, method_{supervisor_for(setup, variant)}, mixes_{variant.mixup} {}

  [[nodiscard]] std::string status() const override {
    const auto& labeller = method_.updater();
    std::ostringstream text;
    text << "  delta " << std::fixed << std::setprecision(2) << labeller.delta() << "  selected "
         << labeller.pseudo_labels().selected << "  augmented " << labeller.augmented();
    return text.str();
  }

  void probabilities(std::span<const Eigen::MatrixXf> logits,
                     Eigen::MatrixXf& output) const override {
    candor::probabilities(candor::par, method_.loss(), logits.front(), output);
  }

 protected:
  void keep_own(const State& state) override {
    state.policy("method", method_);
    state.numbers("steps", steps_);
  }

  double run_epoch(candor::Progress progress) override {
    observe_all(method_);
    method_.begin_epoch(candor::par, progress);
    return train_on(method_.training_ids(), [&](Ids ids, const Inputs& inputs) {
      partners_.resize(ids.size());
      auto mixup = candor::draw_mixup(partners_, {.seed = setup().seed, .step = steps_++});
      if (!mixes_) mixup.mu = 1;
      mixed_.resizeLike(inputs);
      candor::mix(candor::par, mixup, inputs, mixed_);
      const auto supervision = method_.read(candor::par, ids, buffer_).with(mixup);
      return descend(learner(), mixed_, [&](const auto& logits, auto& gradient) {
        return method_.evaluate(candor::par, logits, supervision, gradient).value;
      });
    });
  }

 private:
  candor::Pals<> method_;
  bool mixes_;
  candor::Pals<>::Buffer buffer_;
  std::vector<Index> partners_;
  Inputs mixed_;
  Index steps_ = 0;
};

}  // namespace

std::unique_ptr<Method> make_pals(const MethodSetup& setup, PalsVariant variant) {
  return std::make_unique<Pals>(setup, variant);
}

}  // namespace trainer
