#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "candor/estimation/detail/annotator_model.hpp"
#include "candor/estimation/detail/prior_and_likelihood.hpp"
#include "candor/estimation/estimate.hpp"

// Fitting the annotators and the predictors to each other.
namespace candor::detail {

/// Rounds of EM, from what counting the votes gives. In each the predictors learn the posteriors.
template <class E>
PriorAndLikelihood annotator_rounds(const E& executor, AnnotatorModel& model, const Scorer& score,
                                    PriorAndLikelihood fit, int rounds, bool equal_sizes) {
  constexpr int steps = 4;
  const Matrix<float> by_counts = scores_of(executor, fit.prior, 1e-6);
  Matrix<float> posterior = fit.posterior(executor);
  std::vector<double> sizes = class_sizes(executor, posterior);
  for (int round = 0; round < rounds; ++round) {
    // Rules say little of the classes' sizes, and one class would swallow the others. So the sizes
    // go only half of the way to the posterior's.
    const std::vector<double> latest = class_sizes(executor, posterior);
    for (std::size_t j = 0; j < sizes.size(); ++j)
      sizes[j] =
          equal_sizes ? 1 / static_cast<double>(sizes.size()) : std::midpoint(sizes[j], latest[j]);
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
        match_class_sizes(executor, pool, tables, sizes, fit.prior, 8);
      }
      posterior = fit.posterior(executor);
    }
  }
  return fit;
}

/// Moves `table` this `share` of the way to `other`, in logarithms.
template <class E>
void draw_toward(const E& executor, Matrix<float>& table, const Matrix<float>& other,
                 double share) {
  Pool{{1 - share, share}, std::vector<double>(static_cast<std::size_t>(table.columns()))}
      .probabilities(executor,
                     {logarithms(executor, table, 1e-12), logarithms(executor, other, 1e-12)},
                     table);
}

/// `counted` is what counting the votes gives.
template <class E>
PriorAndLikelihood fit_annotators(const E& executor, const AnnotatorModel& untrained,
                                  const Scorer& score, const PriorAndLikelihood& counted) {
  // EM is stopped early. In the long run it takes annotators' shared errors for the truth.
  AnnotatorModel model = untrained;
  PriorAndLikelihood fit = annotator_rounds(executor, model, score, counted, 3, false);
  if (!model.has_second_opinions()) return fit;

  // If people give one class another's label half of the time, the votes hardly tell the classes'
  // sizes, and EM stays near the counts. Equal sizes are then the simpler account.
  const auto classes = static_cast<double>(fit.prior.columns());
  if (model.holds_out_all() &&
      std::ranges::min(class_sizes(executor, fit.prior)) * classes >= 0.25) {
    AnnotatorModel other = untrained;
    PriorAndLikelihood equal = annotator_rounds(executor, other, score, counted, 8, true);
    // In nats for each size. A fit that is much likelier has found shared errors instead.
    constexpr double margin = 2.5;
    if (std::abs(other.held_out_likelihood() - model.held_out_likelihood()) <=
        margin * (classes - 1))
      fit = std::move(equal);
  }

  // Where the names say next to nothing, errors come from hard rows. The model takes votes for
  // independent, and counting does not, so that gets half of the say.
  constexpr double clear_gain = 0.04;
  const double share = std::min(1 - model.gain_from_names() / clear_gain, 0.5);
  if (share <= 0) return fit;
  draw_toward(executor, fit.prior, counted.prior, share);
  draw_toward(executor, fit.likelihood, counted.likelihood, share);
  return fit;
}

}  // namespace candor::detail
