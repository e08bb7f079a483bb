#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "candor/estimation/classifier.hpp"
#include "candor/estimation/detail/listed_pool.hpp"
#include "candor/estimation/estimate.hpp"
#include "candor/estimation/points.hpp"
#include "candor/label/held_out_options.hpp"

namespace candor::detail {

/// The pool without the neighbours, for new rows, and its own held-out probabilities.
struct ClassifierFit {
  PooledClassifier classifier;
  Matrix<float> probabilities;
};

/// So many labels average out their noise in one round, and further ones would take long. Sets and
/// unlabelled rows gain more from them.
inline bool is_large(const LabelShares& given) {
  const double plain = given.sharpness() * static_cast<double>(given.labelled().size());
  const Index entries = Index{1} << (2 * plain > static_cast<double>(given.samples()) ? 23 : 27);
  return given.samples() > many_rows || given.samples() * given.classes() > entries;
}

inline EstimateOptions rounds_for(const LabelShares& given, const HeldOutOptions& options) {
  return {options.rounds.value_or(is_large(given) ? 1 : EstimateOptions{}.rounds), options.seed};
}

/// On a large data set, the kernel model takes about as much time and memory as the ridge does.
inline KernelPredictorOptions kernel_for(const LabelShares& given, Index columns,
                                         const HeldOutOptions& options) {
  constexpr Index usual = KernelPredictorOptions{}.centres;
  return {
      options.centres.value_or(is_large(given) ? std::clamp<Index>(columns, 128, usual) : usual),
      options.seed};
}

/// The default predictors, and their pool.
struct DefaultEstimate {
  PreparedPoints rows;
  /// With shortlists, if the tables have them.
  LabelShares given;
  NeighbourPredictor neighbours;
  RidgePredictor ridge;
  KernelPredictor kernel;
  /// How many of the last scores of `classes` are further predictors'.
  std::size_t further_count;
  ClassEstimate<> classes;

  /// Lists have this `length`, which is 0 for dense tables. The neighbours come first, since their
  /// search needs memory that the others then take.
  template <class E, class Search>
  DefaultEstimate(const E& executor, PreparedPoints prepared, LabelShares labels, Index length,
                  const HeldOutOptions& options, Search& index,
                  std::vector<Matrix<float>> further = {})
      : rows{std::move(prepared)},
        given{std::move(labels)},
        neighbours{executor, rows, {options.k}, index},
        ridge{executor, rows},
        kernel{executor, rows, kernel_for(given, rows.points.columns(), options)},
        further_count{further.size()},
        classes{estimate(executor, length, options, std::move(further))} {
    // With lists, only their number is needed from here on.
    for (Matrix<float>& scores : classes.scores) {
      if (length > 0) scores = {};
    }
  }

  /// For dense tables.
  template <class E>
  [[nodiscard]] Scorer scorer(const E& executor) {
    return scorer_of("held-out probabilities", executor, ridge, kernel, neighbours);
  }

  [[nodiscard]] std::span<const Matrix<float>> further_scores() const {
    return std::span{classes.scores}.last(further_count);
  }

  [[nodiscard]] Columns columns() const { return given.columns(classes.targets); }

  /// It takes the map, and its table has the `columns`.
  template <class E>
  [[nodiscard]] ClassifierFit fit_classifier(const E& executor) {
    return columns().listed() ? fit_listed_classifier(executor) : fit_dense_classifier(executor);
  }

 private:
  template <class E>
  [[nodiscard]] ClassEstimate<> estimate(const E& executor, Index length,
                                         const HeldOutOptions& options,
                                         std::vector<Matrix<float>> further) {
    const EstimateOptions rounds = rounds_for(given, options);
    // The final pool counts as one more call.
    const Index calls = 2 + (rounds.rounds > 1 ? refining_folds * rounds.rounds : 0);
    double done = -1;
    const auto reported = [&](std::vector<Matrix<float>> scores) {
      if (options.on_progress) options.on_progress(++done / static_cast<double>(calls));
      return scores;
    };
    reported({});
    rows.graph = {};
    given.shortlists() = {};
    // Only a correction by verified rows needs the points again, and it has dense tables.
    if (length > 0) rows.points = {};
    ListedPool pool{rows.groups, ridge, kernel, &neighbours};
    const auto scores_for = [&](const Matrix<float>& pooled) {
      std::vector<Matrix<float>> scores;
      scores.push_back(scores_of(executor, pooled, least_ratio, given.columns()));
      return scores;
    };
    const Scorer score = [&](const Matrix<float>& targets) {
      return reported(length > 0 ? scores_for(pool.probabilities(executor, given, targets))
                                 : scorer(executor)(targets));
    };
    auto first = length > 0 ? reported(scores_for(pool.shortlist(executor, given, length)))
                            : score(given.targets());
    return estimate_from(executor, std::move(first), score, given, rows.groups, rounds,
                         TransitionNoise{given.classes()}, std::move(further));
  }

  /// The two models are pooled, and that pool is fitted to the labels. Those for any refined
  /// targets get half of the say, but are not held out: a row's label has shaped the others'
  /// targets.
  template <class E>
  [[nodiscard]] ClassifierFit fit_listed_classifier(const E& executor) {
    const bool refined = classes.scores.size() > 1;
    const Matrix<float> unrefined = refined ? given.targets_at(columns()) : Matrix<float>{};
    const Matrix<float>& labels = refined ? unrefined : classes.targets;
    ListedPool pair{rows.groups, ridge, kernel, nullptr};
    Matrix<float> scores = pair.probabilities(executor, given, labels);
    const std::vector<double> means = column_means(executor, scores, columns());
    write_log_ratios(executor, scores, means, least_ratio, scores, columns());
    const PoolFitter fitter{executor, {scores}, given};
    NoisyPool<TransitionNoise> fit{fitter.belief.mean, classes.noise};
    fit.fit_pool(executor, fitter, given);
    fit.shrink_class_sizes(executor, fitter, given);
    const double power = fit.pool.weights[0];
    for (std::size_t k = 0; k < means.size(); ++k)
      fit.pool.offsets[k] += power * (pair.pool().offsets[k] - std::log(means[k] + 1e-9));
    RidgeModel linear;
    RidgeModel curved;
    const auto add_models = [&,
                             weight = refined ? power / 2 : power](const Matrix<float>& targets) {
      linear.add(weight * pair.pool().weights[0], ridge.fit(executor, targets, columns()));
      curved.add(weight * pair.pool().weights[1], kernel.fit(executor, targets, columns()));
    };
    add_models(labels);
    if (refined) {
      pair.probabilities(executor, given, classes.targets);
      add_models(classes.targets);
    }
    return {
        {std::move(rows.map), std::move(linear), std::move(curved), std::move(fit.pool.offsets)},
        std::move(fit.prior)};
  }

  template <class E>
  [[nodiscard]] ClassifierFit fit_dense_classifier(const E& executor) {
    constexpr std::size_t predictors = 3;
    ScoreTables tables;
    for (std::size_t m = 0; m + further_count < classes.scores.size(); m += predictors) {
      tables.insert(tables.end(), {classes.scores[m], classes.scores[m + 1]});
    }
    const std::size_t own = tables.size();
    tables.insert(tables.end(), further_scores().begin(), further_scores().end());
    PoolFitter fitter{executor, tables, given.class_shares()};
    NoisyPool<TransitionNoise> fit{fitter.belief.mean, classes.noise};
    fit.fit_pool(executor, fitter, given);
    std::vector<double>& weights = fit.pool.weights;
    if (own > 2) {
      // The likelihood also rewards a fit to the labels' systematic errors, of which the refined
      // scores have less. So they take over half of the first round's weight.
      for (std::size_t m = 0; m < 2; ++m) {
        weights[m] /= 2;
        weights[m + 2] +=
            weights[m] * spread_of(executor, tables[m]) / spread_of(executor, tables[m + 2]);
      }
      fitter.belief.weight_deviations.assign(tables.size(), 0);
      fit.fit_pool(executor, fitter, given);
    }
    fit.shrink_class_sizes(executor, fitter, given);
    RidgeModel linear;
    RidgeModel curved;
    for (std::size_t m = 0; m < own; m += 2) {
      const Matrix<float> targets = m == 0 ? given.targets() : classes.targets;
      linear.add(weights[m], ridge.fit(executor, targets));
      curved.add(weights[m + 1], kernel.fit(executor, targets));
    }
    return {{std::move(rows.map),
             std::move(linear),
             std::move(curved),
             std::move(fit.pool.offsets),
             {weights.begin() + static_cast<Index>(own), weights.end()}},
            std::move(fit.prior)};
  }
};

}  // namespace candor::detail
