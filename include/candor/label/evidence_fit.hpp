#pragma once

#include <utility>

#include "candor/estimation/weigh_evidence.hpp"
#include "candor/label/held_out.hpp"

namespace candor {

/// What `fit_evidence` finds.
struct EvidenceFit : WeighedEvidence {
  /// For new rows, with its own held-out probabilities.
  PooledClassifier classifier;
  Matrix<float> classifier_probabilities;
};

namespace detail {

template <class E, class Embeddings, class Search>
EvidenceFit evidence_and_classifier(const E& executor, Embeddings embeddings,
                                    const Evidence& evidence, const HeldOutOptions& options,
                                    Search& index) {
  check_held_out<E>("fit_evidence", embeddings, evidence.shares(), options);
  DefaultEstimate estimate{executor, embeddings, evidence.shares(), options, index};
  const Scorer score =
      scorer_of("fit_evidence", executor, estimate.ridge, estimate.kernel, estimate.neighbours);
  auto [weighed, posterior] = weigh(executor, evidence, estimate.classes.probabilities, score,
                                    estimate.rows, {options.rounds, options.seed});
  if (posterior.rows() == 0) {
    HeldOutFit fit = std::move(estimate).with_classifier(executor, evidence.shares());
    return {std::move(weighed), std::move(fit.classifier), std::move(fit.classifier_probabilities)};
  }
  const auto scores =
      scorer_of("fit_evidence", executor, estimate.ridge, estimate.kernel)(posterior);
  auto [pool, probabilities] = pool_toward(executor, views_of(scores), posterior);
  RidgeModel linear;
  RidgeModel curved;
  linear.add(pool.weights[0], estimate.ridge.fit(executor, posterior));
  curved.add(pool.weights[1], estimate.kernel.fit(executor, posterior));
  return {
      std::move(weighed),
      {std::move(estimate.rows.map), std::move(linear), std::move(curved), std::move(pool.offsets)},
      std::move(probabilities)};
}

}  // namespace detail

/// `fit_held_out` for labels or votes and verified rows. It also finds which rows to check next,
/// and how good each annotator is. There is at least one row.
///
///     const candor::Evidence evidence{votes, verified};
///     const auto fit = candor::fit_evidence(candor::par, embeddings, evidence);
///     const auto audit = candor::audit_labels(candor::par, fit);
template <Executor E, MatrixLike Embeddings, class Search = AutoIndex>
EvidenceFit fit_evidence(const E& executor, const Embeddings& embeddings, const Evidence& evidence,
                         const HeldOutOptions& options = {}, Search index = {}) {
  return detail::evidence_and_classifier(executor, detail::input_matrix(embeddings), evidence,
                                         options, index);
}

}  // namespace candor
