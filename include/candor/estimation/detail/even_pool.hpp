#pragma once

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "candor/estimation/detail/noise_fit.hpp"

// The pool in which all predictors count alike.
namespace candor::detail {

/// Its weights are in proportion to their deviations in the `fitter`'s belief, which are of dense
/// tables. Only their common factor and the offsets are fitted.
template <class E>
Pool fit_even_pool(const E& executor, const PoolFitter<Host>& fitter, const LabelShares& given,
                   MatrixView<const float> likelihood) {
  const ScoreTables& tables = fitter.scores();
  std::vector<double> weights = fitter.belief.weight_deviations;
  for (double& weight : weights) weight /= std::sqrt(static_cast<double>(tables.size()));
  Matrix<float> sum(likelihood.rows(), likelihood.columns());
  const auto add_row = [&](Index i) {
    for (std::size_t m = 0; m < tables.size(); ++m) {
      for (Index j = 0; j < sum.columns(); ++j)
        sum(i, j) += static_cast<float>(weights[m]) * tables[m](i, j);
    }
  };
  executor.for_each(sum.rows(), add_row, std::ssize(tables) * sum.columns());
  PoolFitter of_sum{executor, {sum}, given};
  of_sum.belief.weight_deviations = {1};
  // Wide margins leave the offsets free too, to explain a wrong label away.
  of_sum.belief.offset_deviation = 0.5;
  Pool pool = of_sum.belief.mean;
  of_sum.improve(executor, likelihood, pool);
  for (double& weight : weights) weight *= pool.weights[0];
  return {std::move(weights), std::move(pool.offsets)};
}

/// Where the classes lie far apart, all predictors are right, and the weight goes to one that
/// happens to be unsure of a wrong label. So there the even pool takes over, unless the fitted
/// weights gain more than the half nat each that chance gives.
template <class E, class Noise>
void prefer_even_pool(const E& executor, const PoolFitter<Host>& fitter, const LabelShares& given,
                      NoisyPool<Noise>& fit) {
  const auto free_weights = static_cast<double>(fitter.scores().size() - 1);
  if (free_weights == 0 || fitter.columns().listed() || leaves_doubt(executor, fit.prior, given))
    return;
  Pool even = fit_even_pool(executor, fitter, given, fit.likelihood);
  const double gain = fitter.log_probability(executor, fit.likelihood, fit.pool) -
                      fitter.log_probability(executor, fit.likelihood, even);
  Matrix<float> prior;
  fitter.probabilities(executor, even, prior);
  if (!(gain < free_weights / 2) || leaves_doubt(executor, prior, given)) return;
  fit.pool = std::move(even);
  fit.prior = std::move(prior);
}

}  // namespace candor::detail
