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

candor::EvidenceFit fit_evidence(const MethodSetup& setup) {
  if (const auto problem = too_large_to_audit(setup.labels.sets)) {
    throw std::runtime_error{"for the default method, " + *problem + "; sr and pals take more"};
  }
  return candor::fit_evidence(candor::par, setup.features, setup.labels.evidence(),
                              {.seed = setup.seed});
}

/// The library's default, on one network that also predicts.
class Consensus : public MixupMethod<candor::Supervisor<candor::CrossEntropy, candor::Consensus>> {
 public:
  Consensus(const MethodSetup& setup, const candor::WeighedEvidence& fit)
      : MixupMethod{setup, {candor::CrossEntropy{}, candor::Consensus{fit, {.seed = setup.seed}}}},
        to_review_{fit.to_review()},
        annotators_{fit.annotators} {}

  [[nodiscard]] std::vector<Measure> measures() const override {
    return {{"memorisation", updater().memorisation()}, {"trust", updater().trust()}};
  }

  Audit audit(const Dataset& /*data*/) override {
    return {candor::audit_labels(candor::par, updater()), to_review_, annotators_};
  }

 private:
  std::vector<Index> to_review_;
  std::vector<candor::AnnotatorQuality> annotators_;
};

/// The same training. The pool and the network then predict as far as each helps.
class Auto final : public Consensus {
 public:
  Auto(const MethodSetup& setup, candor::EvidenceFit fit)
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
  return std::make_unique<Auto>(setup, fit_evidence(setup));
}

std::unique_ptr<Method> make_consensus(const MethodSetup& setup) {
  return std::make_unique<Consensus>(setup, fit_evidence(setup));
}

Audit Method::audit(const Dataset& data) {
  const candor::EvidenceFit fit =
      candor::fit_evidence(candor::par, data.embeddings ? *data.embeddings : data.features,
                           data.labels.evidence(), {.seed = setup_.seed});
  // Beside votes and verified rows, a network that has seen only the labels has no say.
  return {!fit.labels_only()
              ? candor::audit_labels(candor::par, fit)
              : candor::audit_labels(candor::par, fit.probabilities,
                                     score(classifier(), setup_.features).probabilities, fit.given),
          fit.to_review(), fit.annotators};
}

}  // namespace trainer
