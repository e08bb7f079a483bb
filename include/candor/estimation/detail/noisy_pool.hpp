#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "candor/estimation/detail/anchors.hpp"
#include "candor/estimation/noise_model.hpp"
#include "candor/estimation/pool.hpp"

// Fitting a pool and a noise model to each other.
namespace candor::detail {

/// A pool, the model of the labels' noise that goes with it, and their tables.
template <class Noise>
struct NoisyPool {
  Pool pool;
  Noise noise;
  Matrix<float> prior{};
  Matrix<float> likelihood{};

  /// Fits the pool under the noise model as it stands, and returns the log-probability of the fit.
  template <class E>
  double fit_pool(const E& executor, const PoolFitter& fitter, const LabelShares& given,
                  int steps = 30) {
    likelihood.resize(given.samples(), given.classes());
    prior.resize(given.samples(), given.classes());
    noise.likelihoods(executor, given, likelihood);
    const double value = fitter.improve(executor, likelihood, pool, steps);
    pool.probabilities(executor, fitter.scores(), prior);
    return value;
  }

  /// In turn, fits the noise model to the pool's anchors and the pool to the labels.
  template <class E>
  void fit_by_anchors(const E& executor, const PoolFitter& fitter, const LabelShares& given,
                      int turns) {
    constexpr int steps = 12;
    fit_pool(executor, fitter, given, steps);
    for (int turn = 0; turn < turns; ++turn) {
      steady_class_sizes(executor, fitter, given);
      noise.fit(executor, given, anchors_of(executor, prior, given));
      fit_pool(executor, fitter, given, steps);
    }
  }

  /// Draws the classes' sizes in the prior toward their shares of the labels. Where two classes get
  /// each other's labels, the likelihood hardly tells their sizes, and one would swallow the other.
  template <class E>
  void steady_class_sizes(const E& executor, const PoolFitter& fitter, const LabelShares& given) {
    const std::vector<double> sizes = column_means(prior);
    const std::vector<double> shares = given.class_shares();
    Pool steadied = pool;
    for (std::size_t j = 0; j < sizes.size(); ++j) {
      steadied.offsets[j] += std::log(shares[j] / (sizes[j] + 1e-3 * shares[j]));
    }
    steadied.probabilities(executor, fitter.scores(), prior);
  }

  template <class E>
  [[nodiscard]] Matrix<float> posterior(const E& executor) const {
    Matrix<float> result(prior.rows(), prior.columns());
    write_posterior(executor, prior, likelihood, result);
    return result;
  }
};

}  // namespace candor::detail
