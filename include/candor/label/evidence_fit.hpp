#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "candor/estimation/weigh_evidence.hpp"
#include "candor/label/held_out.hpp"

namespace candor {

/// What `fit_evidence` finds.
struct EvidenceFit : WeighedEvidence {
  /// Predicts new rows.
  PooledClassifier classifier;
  /// That classifier's own held-out probabilities of the training rows.
  Matrix<float> classifier_probabilities;
};

namespace detail {

/// The length of the lists for this evidence.
inline Index list_length(const Evidence& evidence, const HeldOutOptions& options) {
  const bool has_dense_models = evidence.annotations() || !evidence.verified().empty();
  if (has_dense_models && !options.kept_classes &&
      !are_too_many_classes(evidence.samples(), evidence.classes()))
    return 0;
  return list_length(evidence.shares(), classes_to_train, options.kept_classes);
}

/// Any `further` predictors score the given labels, and the final posterior if there is one.
template <class E, class Search>
EvidenceFit evidence_and_classifier(const E& executor, PreparedPoints rows,
                                    const Evidence& evidence, const HeldOutOptions& options,
                                    Search& index, const Scorer& given_further) {
  const LabelShares& shares = evidence.shares();
  const auto further = [&](const auto& targets) {
    return given_further ? given_further(targets()) : std::vector<Matrix<float>>{};
  };
  DefaultEstimate estimate{executor,
                           std::move(rows),
                           shares,
                           given_further ? 0 : list_length(evidence, options),
                           options,
                           index,
                           further([&] { return shares.targets(); })};
  const Scorer score = [&](const Matrix<float>& targets) {
    std::vector<Matrix<float>> scores = estimate.scorer(executor)(targets);
    scores.insert(scores.end(), estimate.further_scores().begin(), estimate.further_scores().end());
    return scores;
  };
  auto [weighed, posterior] =
      weigh(executor, evidence, std::move(estimate.classes.probabilities), score, estimate.rows,
            rounds_for(shares, options), estimate.given.shortlists().classes);
  if (posterior.rows() == 0) {
    // One copy of the lists is enough while the classifier is fitted.
    weighed.shortlists = {};
    ClassifierFit fit = estimate.fit_classifier(executor);
    weighed.shortlists = std::move(estimate.given.shortlists().classes);
    return {std::move(weighed), std::move(fit.classifier), std::move(fit.probabilities)};
  }
  auto scores = scorer_of("fit_evidence", executor, estimate.ridge, estimate.kernel)(posterior);
  for (Matrix<float>& table : further([&, &targets = posterior]() -> auto& { return targets; }))
    scores.push_back(std::move(table));
  auto [pool, probabilities] = pool_toward(executor, views_of(scores), posterior);
  RidgeModel linear;
  RidgeModel curved;
  linear.add(pool.weights[0], estimate.ridge.fit(executor, posterior));
  curved.add(pool.weights[1], estimate.kernel.fit(executor, posterior));
  return {std::move(weighed),
          {std::move(estimate.rows.map),
           std::move(linear),
           std::move(curved),
           std::move(pool.offsets),
           {pool.weights.begin() + 2, pool.weights.end()}},
          std::move(probabilities)};
}

}  // namespace detail

/// Estimates each row's true class without a network, from its N x d `embeddings` and all that is
/// known of the labels. The result has the held-out probabilities, a classifier for new rows, the
/// rows to check next and each annotator's accuracy. `audit_labels` and `Consensus` take it.
///
/// The embeddings must not come from a network that was trained on these labels. It runs on the
/// host, and throws `InvalidArgument` if there is no row or a value is not finite.
///
/// @code
/// const candor::Evidence evidence{{labels, K}, verified};
/// const candor::EvidenceFit fit = candor::fit_evidence(candor::par, embeddings, evidence);
/// const candor::LabelAudit audit = candor::audit_labels(candor::par, fit);
/// @endcode
template <Executor E, MatrixLike Embeddings, class Search = AutoIndex>
EvidenceFit fit_evidence(const E& executor, const Embeddings& embeddings, const Evidence& evidence,
                         const HeldOutOptions& options = {}, Search index = {}) {
  detail::check_held_out<E>("fit_evidence", embeddings, evidence.shares(), options);
  return detail::evidence_and_classifier(executor,
                                         prepare_points(executor, embeddings, evidence.shares(),
                                                        {options.groups, options.seed}, index),
                                         evidence, options, index, {});
}

/// The same on rows from `prepare_points`, which has taken the groups, and with `further`
/// predictors in the pool. Those are fitted once or twice, and not in every round, so they may be
/// slow. A range of pointers to predictors stands for them all, in its order.
/// `GivenProbabilities` has an example.
template <Executor E, class Search = AutoIndex, detail::OneOrMorePredictors<E>... Further>
EvidenceFit fit_evidence(const E& executor, PreparedPoints rows, const Evidence& evidence,
                         const HeldOutOptions& options = {}, Search index = {},
                         Further&&... further) {
  constexpr std::string_view where = "fit_evidence";
  detail::check_options(where, options);
  detail::check_size(where, "rows", VectorView{rows.groups.ids()}, evidence.samples());
  if (!options.groups.empty())
    detail::fail(where, "prepared rows have their groups from prepare_points");
  const bool any = (detail::has_a_predictor<E>(further) || ...);
  return detail::evidence_and_classifier(
      executor, std::move(rows), evidence, options, index,
      any ? detail::scorer_of(where, executor, further...) : nullptr);
}

}  // namespace candor
