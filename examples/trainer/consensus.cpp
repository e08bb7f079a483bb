// The default method, and the audit of any method's labels.

#include <stdexcept>
#include <string>
#include <utility>

#include <candor/analysis/audit.hpp>
#include <candor/method/consensus.hpp>

#include "trainer/methods.hpp"
#include "trainer/mixup_method.hpp"
#include "trainer/prediction.hpp"

namespace trainer {
namespace {

/// Of the votes, if there are any, and else of the sets.
candor::LabelShares shares_of(const Labels& labels) {
  return labels.votes ? candor::LabelShares{*labels.votes} : candor::LabelShares{labels.sets};
}

candor::HeldOutFit fit_held_out(const MethodSetup& setup) {
  if (const auto problem = too_large_to_audit(setup.labels.sets)) {
    throw std::runtime_error{"for the default method, " + *problem + "; sr and pals take more"};
  }
  return candor::fit_held_out(candor::par, setup.features, shares_of(setup.labels),
                              {.seed = setup.seed});
}

/// The library's default, on one network that also predicts.
class Consensus : public MixupMethod<candor::Supervisor<candor::CrossEntropy, candor::Consensus>> {
 public:
  Consensus(const MethodSetup& setup, const candor::HeldOutFit& fit)
      : MixupMethod{setup,
                    {candor::CrossEntropy{},
                     candor::Consensus{shares_of(setup.labels),
                                       fit.probabilities,
                                       {.seed = setup.seed, .groups = fit.groups}}}} {}

  [[nodiscard]] std::vector<Measure> measures() const override {
    return {{"memorisation", updater().memorisation()}, {"trust", updater().trust()}};
  }

  candor::LabelAudit audit() override { return candor::audit_labels(candor::par, updater()); }
};

/// The same training. The pool and the network then predict as far as each helps.
class Auto final : public Consensus {
 public:
  Auto(const MethodSetup& setup, candor::HeldOutFit fit)
      : Consensus{setup, fit},
        held_out_{std::move(fit.classifier_probabilities)},
        pool_{std::move(fit.classifier)} {}

  void finish() override {
    pool_.weights = updater().weights_beside(candor::par, held_out_);
    // A part with so little say is not worth its place in the model.
    constexpr double least_ratio = 0.02;
    if (pool_.weights[1] <= least_ratio * pool_.weights[0]) {
      pool_.weights = {1, 0};
    } else if (pool_.weights[0] <= least_ratio * pool_.weights[1]) {
      pool_.weights = {0, 1};
    }
  }

  Classifier classifier() override {
    return {learners().first(pool_.weights[1] > 0 ? 1 : 0), Link::softmax,
            pool_.weights[0] > 0 ? &pool_ : nullptr};
  }

 private:
  candor::Matrix<float> held_out_;
  WeightedPool pool_;
};

}  // namespace

std::optional<std::string> too_large_to_audit(const candor::CandidateSets& labels) {
  // It keeps K x K numbers, and several tables of N x K.
  constexpr Index most_classes = 2000;
  constexpr Index most_entries = Index{1} << 28;
  if (labels.classes() <= most_classes && labels.samples() * labels.classes() <= most_entries) {
    return {};
  }
  return "there are " + std::to_string(labels.samples()) + " rows of " +
         std::to_string(labels.classes()) + " classes, but the limits are " +
         std::to_string(most_classes) + " classes and " + std::to_string(most_entries) +
         " rows times classes";
}

std::unique_ptr<Method> make_auto(const MethodSetup& setup) {
  return std::make_unique<Auto>(setup, fit_held_out(setup));
}

std::unique_ptr<Method> make_consensus(const MethodSetup& setup) {
  return std::make_unique<Consensus>(setup, fit_held_out(setup));
}

candor::LabelAudit Method::audit() {
  const Eigen::MatrixXf trained = score(classifier(), setup_.features).probabilities;
  const candor::LabelShares given = shares_of(setup_.labels);
  return candor::audit_labels(
      candor::par,
      candor::held_out_probabilities(candor::par, setup_.features, given, {.seed = setup_.seed}),
      trained, given);
}

}  // namespace trainer
