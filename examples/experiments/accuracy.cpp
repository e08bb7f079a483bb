// The experiments on accuracy: against the amount of noise, without parts of a method, on a long
// tail.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <candor/analysis/calibration.hpp>
#include <candor/analysis/confidence.hpp>
#include <candor/label/fixed_candidates.hpp>
#include <candor/loss/sparse.hpp>
#include <candor/method/robust_pll.hpp>

#include "experiments/lab.hpp"
#include "trainer/em_method.hpp"
#include "trainer/stepped_method.hpp"

namespace experiments {
namespace {

using trainer::MethodSetup;

std::string percent(int value) { return std::to_string(value) + '%'; }

/// The given labels, with a prior that says nothing.
class FlatPrior : public candor::FixedLabels {
 public:
  static constexpr candor::Field gives = candor::Field::labels | candor::Field::prior;

  using candor::FixedLabels::FixedLabels;

  auto read(const auto& executor, candor::VectorView<const Index> ids,
            candor::SupervisionBuffer<>& buffer) const {
    const auto prior = buffer.prior(ids.size(), classes());
    std::fill_n(prior.data(), ids.size() * classes(), 1 / static_cast<float>(classes()));
    return candor::FixedLabels::read(executor, ids, buffer).with(candor::Prior{prior});
  }
};

template <class Prior>
std::unique_ptr<Method> em_with(const MethodSetup& setup, Prior prior,
                                candor::EmObjectiveOptions objective = {}) {
  return std::make_unique<trainer::EmMethod<Prior>>(
      setup, candor::Supervisor{candor::EmObjective{objective}, std::move(prior)});
}

Json em_ablation(const Lab& lab) {
  const auto accuracy = [&](const Lab::Make& make) {
    return lab.accuracy(lab.fit("em", lab.noisy_labels(0.6), make));
  };
  const auto variant = [&](candor::PlsPriorOptions prior,
                           candor::EmObjectiveOptions objective = {}) {
    prior.seed = lab.seed;
    return accuracy([&](const MethodSetup& setup) {
      prior.warm_up_epochs = trainer::warm_up_epochs(setup);
      return em_with(setup, candor::PlsPrior{{setup.plain_labels(), setup.classes()}, prior},
                     objective);
    });
  };
  return {{"whole", variant({})},
          {"no coverage", variant({.coverage = false})},
          {"no uncertainty", variant({.uncertainty = false})},
          {"no prior", accuracy([](const MethodSetup& setup) {
             return em_with(setup, FlatPrior{setup.plain_labels(), setup.classes()});
           })},
          {"as in the paper's text",
           variant({}, {.reverse_prior_term = true, .proxy = candor::Proxy::data_set})}};
}

Json pals_ablation(const Lab& lab) {
  const auto variant = [&](trainer::PalsVariant parts) {
    return lab.accuracy(
        lab.fit("pals", lab.candidate_sets(0.3, 0.3),
                [&](const MethodSetup& setup) { return trainer::make_pals(setup, parts); }));
  };
  return {{"whole", variant({})},
          {"no smoothing", variant({.smoothing = false})},
          {"no augmentation", variant({.augmentation = false})},
          {"no mixup", variant({.mixup = false})}};
}

Json robust_pll_ablation(const Lab& lab) {
  const auto variant = [&](std::string_view name, const Lab::Make& make = {}) {
    return lab.accuracy(lab.fit(name, lab.candidate_sets(0.5), make));
  };
  const auto without_kl = [](const MethodSetup& setup) {
    return trainer::stepped(setup, candor::robust_pll(setup.labels.sets, {.kl_weight = 0}));
  };
  return {{"whole", variant("robust-pll")},
          {"no KL term", variant("robust-pll", without_kl)},
          {"no redistribution", variant("evidential")}};
}

Json sparse_ablation(const Lab& lab) {
  const auto variant = [&](std::string_view name, const Lab::Make& make = {}) {
    return lab.accuracy(lab.fit(name, lab.noisy_labels(0.6), make));
  };
  const auto without_penalty = [](const MethodSetup& setup) {
    return trainer::stepped(
        setup, candor::Supervisor{candor::Sparse{candor::CrossEntropy{}, {.lambda = 0}},
                                  candor::FixedCandidates{setup.labels.sets}});
  };
  return {{"whole", variant("sr")},
          {"no penalty", variant("sr", without_penalty)},
          {"no penalty, no sharpening", variant("ce")}};
}

/// Scored on the odd test rows, with a temperature from the even ones.
Json confidence_of(const Lab& lab, Method& method) {
  const Split fitting = lab.test.where([](Index row, Index /*label*/) { return row % 2 == 0; });
  const Split scoring = lab.test.where([](Index row, Index /*label*/) { return row % 2 == 1; });
  const auto logarithms = [&](const Split& split) -> Eigen::MatrixXf {
    return trainer::score(method.classifier(), split.features)
        .probabilities.array()
        .max(1e-37F)
        .log();
  };
  const double temperature =
      candor::fit_temperature(candor::par, logarithms(fitting), fitting.truth);
  const Eigen::MatrixXf plain = trainer::score(method.classifier(), scoring.features).probabilities;
  Eigen::MatrixXf scaled = logarithms(scoring) / static_cast<float>(temperature);
  candor::probabilities(candor::par, candor::CrossEntropy{}, scaled, scaled);
  return {{"sparse rate", 100 * candor::sparse_rate(candor::par, plain)},
          {"calibration error", 100 * candor::calibration_error(candor::par, plain, scoring.truth)},
          {"after scaling", 100 * candor::calibration_error(candor::par, scaled, scoring.truth)}};
}

}  // namespace

Json against_noise(const Lab& lab) {
  Json result;
  for (const char* name : {"ce", "sr", "pals", "em", "transition-em", "co-teaching", "nlnl"}) {
    for (const int rate : {0, 20, 40, 60, 80}) {
      // Co-teaching alone is told the rate, as in its paper.
      const Trained trained =
          lab.fit(name, lab.noisy_labels(rate / 100.0), {}, {.noise_rate = rate / 100.0});
      result["wrong labels"][name][percent(rate)] = lab.accuracy(trained);
      if (rate == 40) result["confidence"][name] = confidence_of(lab, *trained.method);
    }
  }
  for (const char* name : {"pals", "robust-pll", "proden", "cc"}) {
    for (const int q : {30, 50, 70, 90}) {
      result["candidate sets"][name][percent(q)] =
          lab.accuracy(lab.fit(name, lab.candidate_sets(q / 100.0)));
    }
  }
  return result;
}

Json ablations(const Lab& lab) {
  return {{"ablations",
           {{"sr", sparse_ablation(lab)},
            {"em", em_ablation(lab)},
            {"pals", pals_ablation(lab)},
            {"robust-pll", robust_pll_ablation(lab)}}}};
}

Json long_tail(const Lab& lab) {
  Json result;
  for (const int ratio : {1, 10, 100}) {
    Lab tailed = lab;
    tailed.train = lab.train.where([&](Index row, Index label) {
      const double kept =
          std::pow(ratio, -static_cast<double>(label) / static_cast<double>(lab.classes - 1));
      return candor::Random{lab.seed, row}.uniform() < kept;
    });
    for (const char* name : {"ce", "sr"}) {
      result["long tail"][name][std::to_string(ratio)] =
          tailed.accuracy(tailed.fit(name, tailed.noisy_labels(0)));
    }
  }
  return result;
}

}  // namespace experiments
