#pragma once

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "candor/estimation/detail/anchors.hpp"
#include "candor/estimation/detail/pool_fitter.hpp"
#include "candor/estimation/noise_model.hpp"

// Fitting a pool and a noise model to each other.
namespace candor::detail {

/// Moves a pool's offsets toward those under which the classes have these `shares` of the rows.
/// `prior` has the pool's probabilities, before and after.
template <class E>
Pool match_class_sizes(const E& executor, Pool pool, const BasicScoreTables<SpaceOf<E>>& scores,
                       const std::vector<double>& shares, Table<E>& prior, int steps,
                       Columns columns = {}) {
  for (int step = 0; step < steps; ++step) {
    const std::vector<double> sizes = column_means(executor, prior, columns);
    for (std::size_t j = 0; j < sizes.size(); ++j) {
      pool.offsets[j] += std::log(shares[j] / (sizes[j] + 1e-3 * shares[j]));
    }
    pool.probabilities(executor, scores, prior, columns);
  }
  return pool;
}

/// The classes' shares of a table of probabilities. None is 0.
template <class E>
std::vector<double> class_sizes(const E& executor, TableView<E> probabilities) {
  std::vector<double> sizes = column_means(executor, probabilities);
  for (double& size : sizes) size += 1e-9;
  return sizes;
}

/// The probabilities of a pool with these weights, whose classes have the sizes of `model`'s.
template <class E>
Table<E> pool_like(const E& executor, const BasicScoreTables<SpaceOf<E>>& scores,
                   std::vector<double> weights, TableView<E> model) {
  const std::vector<double> sizes = class_sizes(executor, model);
  Pool pool{std::move(weights), sizes};
  for (double& offset : pool.offsets) offset = std::log(offset);
  Table<E> result(model.rows(), model.columns());
  pool.probabilities(executor, scores, result);
  match_class_sizes(executor, pool, scores, sizes, result, 8);
  return result;
}

/// A pool, the model of the labels' noise that goes with it, and their tables.
template <class Noise, class Space = Host>
struct NoisyPool {
  Pool pool;
  Noise noise;
  Matrix<float, Space> prior{};
  Matrix<float, Space> likelihood{};

  /// The model is called only through these two. They pass views, since a user's `auto` parameter
  /// would silently copy a matrix.
  template <class E>
  void fit_noise_to(const E& executor, const SharesOn<E>& given, TableView<E> memberships) {
    noise.fit(executor, given, memberships);
  }

  template <class E>
  void write_likelihood(const E& executor, const SharesOn<E>& given) {
    noise.likelihoods(executor, given, likelihood.view());
  }

  template <class E>
  void write_likelihood(const E& executor, const PoolFitter<Space>& fitter,
                        const SharesOn<E>& given) {
    likelihood.resize(given.samples(), fitter.scores().front().columns());
    write_likelihood(executor, given);
  }

  /// Fits the pool under the noise model as it stands, and returns the log-probability of the fit.
  template <class E>
  double fit_pool(const E& executor, const PoolFitter<Space>& fitter, const SharesOn<E>& given,
                  int steps = 30) {
    write_likelihood(executor, fitter, given);
    const double value = fitter.improve(executor, likelihood, pool, steps);
    fitter.probabilities(executor, pool, prior);
    return value;
  }

  template <class E>
  void sharpen_pool(const E& executor, const PoolFitter<Space>& fitter, const SharesOn<E>& given) {
    write_likelihood(executor, fitter, given);
    fitter.sharpen(executor, likelihood, pool);
  }

  /// Steps of EM under the prior as it stands.
  template <class E>
  void fit_noise_by_em(const E& executor, const SharesOn<E>& given, int steps) {
    for (int step = 0; step < steps; ++step) {
      write_posterior(executor, prior, likelihood, likelihood);
      fit_noise_to(executor, given, likelihood);
      write_likelihood(executor, given);
    }
  }

  /// In turn, fits the noise model to the pool's anchors and the pool to the labels.
  template <class E>
  void fit_by_anchors(const E& executor, const PoolFitter<Space>& fitter, const SharesOn<E>& given,
                      int turns) {
    constexpr int steps = 12;
    fit_pool(executor, fitter, given, steps);
    for (int turn = 0; turn < turns; ++turn) {
      steady_class_sizes(executor, fitter, given);
      fit_noise_to(executor, given, anchors_of(executor, prior, given));
      fit_pool(executor, fitter, given, steps);
    }
  }

  /// Draws the classes' sizes in the prior toward their shares of the labels, and returns the pool
  /// that gives this prior. Where two classes get each other's labels, the likelihood hardly tells
  /// their sizes, and one would swallow the other.
  template <class E>
  Pool steady_class_sizes(const E& executor, const PoolFitter<Space>& fitter,
                          const SharesOn<E>& given, int steps = 1) {
    return match_class_sizes(executor, pool, fitter.scores(), given.class_shares(), prior, steps,
                             fitter.columns());
  }

  /// Moves the fitted pool that way as far as chance explains the difference, by James and Stein's
  /// factor. Under heavy noise the likeliest sizes are mostly chance.
  template <class E>
  void shrink_class_sizes(const E& executor, const PoolFitter<Space>& fitter,
                          const SharesOn<E>& given) {
    const Pool steadied = steady_class_sizes(executor, fitter, given, 3);
    const double loss = fitter.log_probability(executor, likelihood, pool) -
                        fitter.log_probability(executor, likelihood, steadied);
    const double by_chance = 0.5 * static_cast<double>(given.classes() - 1);
    const double factor = loss > by_chance ? by_chance / loss : 1;
    for (std::size_t j = 0; j < pool.offsets.size(); ++j) {
      pool.offsets[j] = std::lerp(pool.offsets[j], steadied.offsets[j], factor);
    }
    fitter.probabilities(executor, pool, prior);
  }

  template <class E>
  [[nodiscard]] Table<E> posterior(const E& executor) const {
    Table<E> result(prior.rows(), prior.columns());
    write_posterior(executor, prior, likelihood, result);
    return result;
  }
};

}  // namespace candor::detail
