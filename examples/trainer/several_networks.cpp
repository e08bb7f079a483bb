// The methods that train more than one network: co-teaching and RobustPLL's ensemble.

#include <array>
#include <tuple>

#include <candor/label/fixed_labels.hpp>
#include <candor/loss/cross_entropy.hpp>
#include <candor/method/co_teaching.hpp>
#include <candor/method/robust_pll.hpp>

#include "trainer/methods.hpp"

namespace trainer {
namespace {

/// The first network alone predicts, so that the gain is the method's and not an ensemble's.
class CoTeaching final : public Method {
 public:
  explicit CoTeaching(const MethodSetup& setup)
      : Method{setup, 2},
        method_{
            {candor::CrossEntropy{}, candor::FixedLabels{setup.plain_labels(), setup.classes()}},
            {.noise_rate =
                 setup.options.noise_rate.value_or(candor::CoTeachingOptions{}.noise_rate)}} {}

 protected:
  void keep_own(const State& state) override { state.policy("method", method_); }

  double run_epoch(candor::Progress progress) override {
    method_.begin_epoch(candor::par, progress);
    return train_on(shuffled_rows(), [&](Ids ids, const Inputs& inputs) {
      first_ = learners()[0].forward(inputs);
      second_ = learners()[1].forward(inputs);
      const auto results = method_.step(candor::par, ids, first_, second_, first_, second_);
      learners()[0].descend(inputs, first_);
      learners()[1].descend(inputs, second_);
      return (results[0].value + results[1].value) / 2;
    });
  }

 private:
  candor::CoTeaching<candor::CrossEntropy, candor::FixedLabels> method_;
  // Each holds a network's logits, and then their gradient.
  Eigen::MatrixXf first_;
  Eigen::MatrixXf second_;
};

class RobustPllEnsemble final : public Method {
 public:
  explicit RobustPllEnsemble(const MethodSetup& setup)
      : Method{setup, std::tuple_size_v<Members>},
        members_{candor::robust_pll_ensemble(setup.labels.sets)} {}

  Classifier classifier() override { return {learners(), Link::evidential}; }

 protected:
  void keep_own(const State& state) override {
    for (std::size_t m = 0; m < members_.size(); ++m) {
      state.part("methods").policy(std::to_string(m), members_[m]);
    }
  }

  double run_epoch(candor::Progress progress) override {
    for (auto& member : members_) member.begin_epoch(candor::par, progress);
    return train_on(shuffled_rows(), [&](Ids ids, const Inputs& inputs) {
      double total = 0;
      for (std::size_t m = 0; m < members_.size(); ++m) {
        total += descend(learners()[m], inputs, [&](const auto& logits, auto& gradient) {
          return members_[m].step(candor::par, ids, logits, gradient).value;
        });
      }
      return total / static_cast<double>(members_.size());
    });
  }

 private:
  using Members = std::array<candor::Supervisor<candor::Evidential, candor::Redistribution<>>, 5>;

  Members members_;
};

}  // namespace

std::unique_ptr<Method> make_co_teaching(const MethodSetup& setup) {
  return std::make_unique<CoTeaching>(setup);
}

std::unique_ptr<Method> make_robust_pll_ensemble(const MethodSetup& setup) {
  return std::make_unique<RobustPllEnsemble>(setup);
}

}  // namespace trainer
