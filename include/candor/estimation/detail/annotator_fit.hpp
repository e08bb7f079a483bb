#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "candor/estimation/detail/annotator_model.hpp"
#include "candor/estimation/detail/prior_and_likelihood.hpp"
#include "candor/estimation/estimate.hpp"

// Fitting the annotators and the predictors to each other.
namespace candor::detail {

/// Rounds of EM, from what counting the votes gives. In each the predictors learn the posteriors.
/// Returns the fit and the votes' held-out log-likelihood.
template <class E>
std::pair<PriorAndLikelihood, double> annotator_rounds(const E& executor, AnnotatorModel model,
                                                       const Scorer& score, PriorAndLikelihood fit,
                                                       int rounds, bool equal_sizes) {
  constexpr int steps = 4;
  const Matrix<float> by_counts = scores_of(executor, fit.prior, 1e-6);
  Matrix<float> posterior = fit.posterior(executor);
  for (int round = 0; round < rounds; ++round) {
    std::vector<double> sizes = class_sizes(executor, posterior);
    if (equal_sizes) sizes.assign(sizes.size(), 1 / static_cast<double>(sizes.size()));
    const std::vector<Matrix<float>> refitted =
        round > 0 ? score(posterior) : std::vector<Matrix<float>>{};
    ScoreTables tables = views_of(refitted);
    tables.emplace_back(by_counts);
    const PoolFitter fitter{executor, tables, sizes};
    Pool pool = fitter.belief.mean;
    for (int step = 0; step < steps; ++step) {
      model.step(executor, fit.prior, posterior, fit.likelihood);
      if (step % 2 == 0) {
        fitter.improve(executor, fit.likelihood, pool);
        pool.probabilities(executor, tables, fit.prior);
        // Rules say little of the classes' sizes, and one class would swallow the others.
        match_class_sizes(executor, pool, tables, sizes, fit.prior, 8);
      }
      posterior = fit.posterior(executor);
    }
  }
  return {std::move(fit), model.held_out_likelihood()};
}

/// `counted` is what counting the votes gives.
template <class E>
PriorAndLikelihood fit_annotators(const E& executor, const AnnotatorModel& model,
                                  const Scorer& score, const PriorAndLikelihood& counted) {
  // EM is stopped early. In the long run it takes annotators' shared errors for the truth.
  auto [fit, likelihood] = annotator_rounds(executor, model, score, counted, 3, false);
  // If people give one class another's label half of the time, the votes hardly tell the classes'
  // sizes, and EM stays near the counts. Equal sizes are then the simpler account.
  const std::vector<double> sizes = class_sizes(executor, fit.prior);
  const auto classes = static_cast<double>(sizes.size());
  if (!model.has_second_opinions() || !model.holds_out_all() ||
      std::ranges::min(sizes) * classes < 0.25)
    return std::move(fit);
  auto [equal, equal_likelihood] = annotator_rounds(executor, model, score, counted, 8, true);
  // In nats for each size. A fit that is much likelier has found shared errors instead.
  constexpr double margin = 2.5;
  return std::move(std::abs(equal_likelihood - likelihood) <= margin * (classes - 1) ? equal : fit);
}

}  // namespace candor::detail
