#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "candor/estimation/detail/even_pool.hpp"
#include "candor/estimation/detail/transition_fit.hpp"
#include "candor/estimation/predictor.hpp"

namespace candor {

/// For `estimate_classes`.
struct EstimateOptions {
  /// At least 1: how often the predictors are fitted, each time to the posteriors of the last.
  Index rounds = 6;
  std::uint64_t seed = 0;
};

/// What `estimate_classes` finds.
template <class Noise = TransitionNoise>
struct ClassEstimate {
  /// N x K: each row's class probabilities, which do not rest on the labels of its own group.
  Matrix<float> probabilities;
  /// Each predictor's scores from the given labels and then, after more than one round, each one's
  /// from the `targets`. The pool has a weight for each of these tables.
  std::vector<Matrix<float>> scores;
  Pool pool;
  /// The posteriors that the last round was fitted to.
  Matrix<float> targets;
  Noise noise;
};

namespace detail {

/// Each predictor's scores for some targets.
using Scorer = std::function<std::vector<Matrix<float>>(const Matrix<float>& targets)>;

/// It refers to the executor and the predictors.
template <class E, class... Predictors>
Scorer scorer_of(std::string_view where, const E& executor, Predictors&... predictors) {
  return [&, where](const Matrix<float>& targets) {
    std::vector<Matrix<float>> tables;
    [[maybe_unused]] const auto add = [&](auto& predictor) {
      Matrix<float>& table = tables.emplace_back(targets.rows(), targets.columns());
      predictor.score(executor, targets.view(), table.view());
      check_values(where, "a predictor's scores", std::as_const(table).view(), finite);
    };
    [[maybe_unused]] const auto add_each = [&]<class P>(P& one_or_many) {
      if constexpr (OutOfSamplePredictor<P, E>) {
        add(one_or_many);
      } else {
        for (const auto& pointer : one_or_many) add(*pointer);
      }
    };
    (add_each(predictors), ...);
    return tables;
  };
}

inline ScoreTables views_of(const std::vector<Matrix<float>>& tables) {
  return {tables.begin(), tables.end()};
}

/// The posteriors after some rounds in which the predictors learn from the posteriors of the round
/// before. The labels that `seen` lacks enter only their own rows' last posteriors.
template <class E, class Noise>
Matrix<float> refine_targets(const E& executor, const Scorer& score, const LabelShares& given,
                             const LabelShares& seen, Columns columns, Index rounds,
                             const Noise& untrained) {
  NoisyPool<Noise> fit{{}, untrained};
  Matrix<float> targets = seen.targets_at(columns);
  for (Index round = 0; round < rounds; ++round) {
    const std::vector<Matrix<float>> scores = score(targets);
    const PoolFitter fitter{executor, views_of(scores), seen};
    if (round == 0) fit.pool = fitter.belief.mean;
    fit.fit_by_anchors(executor, fitter, seen, round == 0 ? 2 : 1);
    fit.steady_class_sizes(executor, fitter, seen);
    if (round + 1 == rounds) fit.write_likelihood(executor, given);
    targets = fit.posterior(executor);
  }
  return targets;
}

inline constexpr Index refining_folds = 5;

/// Adds each predictor's scores from refined targets to the estimate.
///
/// In such rounds a row's label would come back to it through other rows' posteriors. So they are
/// run for each fold of the groups without that fold's labels, and give that fold's scores.
template <class E, class Noise>
void add_refined_scores(const E& executor, const Scorer& score, const LabelShares& given,
                        const RowGroups& groups, EstimateOptions options,
                        ClassEstimate<Noise>& estimate) {
  constexpr Index folds = refining_folds;
  const std::vector<Index> places = groups.shuffled(random_for(Stream::folds, options.seed, 0));
  const std::size_t count = estimate.scores.size();
  const Columns columns = given.columns(estimate.scores.front());
  const Index width = estimate.scores.front().columns();
  estimate.targets = Matrix<float>(given.samples(), width);
  estimate.scores.resize(2 * count, estimate.targets);
  for (Index fold = 0; fold < folds; ++fold) {
    const auto inside = [&](Index i) { return VectorView{places}[groups.of(i)] % folds == fold; };
    const Matrix<float> targets = refine_targets(executor, score, given, given.without(inside),
                                                 columns, options.rounds - 1, estimate.noise);
    const std::vector<Matrix<float>> scores = score(targets);
    for (Index i = 0; i < given.samples(); ++i) {
      for (Index j = 0; j < width; ++j) estimate.targets(i, j) += targets(i, j) / folds;
      for (std::size_t m = 0; m < count && inside(i); ++m) {
        std::copy_n(&scores[m](i, 0), width, &estimate.scores[count + m](i, 0));
      }
    }
  }
}

/// The pool of these tables, under as much noise as they show.
template <class E, class Noise>
NoisyPool<Noise> pool_scores(const E& executor, const ScoreTables& scores, const LabelShares& given,
                             const Noise& untrained) {
  const PoolFitter fitter{executor, scores, given};
  NoisyPool<Noise> fit{fitter.belief.mean, untrained};
  fit.fit_by_anchors(executor, fitter, given, 3);
  const NoiseFit<Noise> shown = [&] {
    // A user's model may have something for each row, and so cannot be fitted to a sample.
    if constexpr (std::is_same_v<Noise, TransitionNoise>) {
      return fit_transition(executor, fit.prior, given, untrained);
    } else {
      return fit_noise(executor, scores_of(executor, fit.prior), given, untrained);
    }
  }();
  if (!shown.noisy) {
    fit.noise = shown.noise;
    fit.fit_pool(executor, fitter, given);
  }
  prefer_even_pool(executor, fitter, given, fit);
  return fit;
}

/// Goes on from the `first` scores, which are of the labels. The `fixed` scores join only the final
/// pool, as its last tables.
template <class E, class Noise>
ClassEstimate<Noise> estimate_from(const E& executor, std::vector<Matrix<float>> first,
                                   const Scorer& score, const LabelShares& given,
                                   const RowGroups& groups, EstimateOptions options,
                                   const Noise& untrained, std::vector<Matrix<float>> fixed = {}) {
  const Columns columns = given.columns(first.front());
  ClassEstimate<Noise> estimate{{}, std::move(first), {}, {}, untrained};
  if (options.rounds > 1) add_refined_scores(executor, score, given, groups, options, estimate);
  for (Matrix<float>& table : fixed) estimate.scores.push_back(std::move(table));
  NoisyPool<Noise> fit = pool_scores(executor, views_of(estimate.scores), given, untrained);
  if (options.rounds == 1) estimate.targets = given.targets_at(columns);
  estimate.probabilities = std::move(fit.prior);
  estimate.pool = std::move(fit.pool);
  estimate.noise = std::move(fit.noise);
  return estimate;
}

}  // namespace detail

/// Pools predictors of your choice into each row's class probabilities. Their weights, the classes'
/// offsets and a copy of the `noise` model are fitted to the `given` labels. All predictors must
/// leave out the same `groups`. It runs on the host, and at its peak holds about twenty N x K
/// tables. docs/methods/held-out.md has the method.
///
/// @code
/// const candor::LabelShares given{{labels, K}};
/// const auto prepared = candor::prepare_points(candor::par, embeddings, given);
/// const auto estimate = candor::estimate_classes(
///     candor::par, given, prepared.groups, candor::TransitionNoise{K}, {},
///     candor::RidgePredictor{candor::par, prepared}, candor::GivenProbabilities{cross_validated});
/// @endcode
template <Executor E, class Noise, class... Predictors>
ClassEstimate<Noise> estimate_classes(const E& executor, const LabelShares& given,
                                      const RowGroups& groups, const Noise& noise,
                                      EstimateOptions options, Predictors&&... predictors) {
  constexpr std::string_view where = "estimate_classes";
  static_assert(detail::OnHost<E> && !E::spans_ranks,
                "candor: estimate_classes runs on seq or par, with all rows");
  static_assert(NoiseModel<Noise, E>,
                "candor: a NoiseModel is copyable, and has fit(executor, given, memberships) and a "
                "const likelihoods(executor, given, output)");
  static_assert(sizeof...(Predictors) > 0 && (OutOfSamplePredictor<Predictors, E> && ...),
                "candor: give at least one predictor, each with score(executor, targets, scores)");
  detail::checked(where, "rounds", options.rounds, detail::positive);
  detail::checked(where, "the number of rows", given.samples(), detail::positive);
  detail::check_size(where, "groups", VectorView{groups.ids()}, given.samples());
  const detail::Scorer score = detail::scorer_of(where, executor, predictors...);
  return detail::estimate_from(executor, score(given.targets()), score, given, groups, options,
                               noise);
}

}  // namespace candor
