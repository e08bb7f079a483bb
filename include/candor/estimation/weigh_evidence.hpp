#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/checkpoint/values.hpp"
#include "candor/estimation/detail/annotator_fit.hpp"
#include "candor/estimation/detail/correction.hpp"
#include "candor/estimation/detail/spammers.hpp"
#include "candor/estimation/estimate.hpp"

// From held-out probabilities, votes and verified rows to each row's posterior.
namespace candor {

/// For `weigh_evidence`.
struct EvidenceOptions {
  /// Empty, or a number for each row. Rows with the same number do not vouch for each other.
  std::vector<Index> groups{};
  /// For the review order, the majority's ties and the folds.
  std::uint64_t seed = 0;
};

namespace detail {

/// The pool of these scores that is nearest to the `targets`, and its probabilities.
template <class E>
std::pair<Pool, Matrix<float>> pool_toward(const E& executor, const ScoreTables& scores,
                                           MatrixView<const float> targets) {
  PoolFitter fitter{executor, scores, class_sizes(executor, targets)};
  fitter.has_targets = true;
  std::pair result{fitter.belief.mean, Matrix<float>(targets.rows(), targets.columns())};
  fitter.improve(executor, targets, result.first);
  result.first.probabilities(executor, scores, result.second);
  return result;
}

inline std::uint32_t digest_of_evidence(const Evidence& evidence) {
  std::vector<Index> numbers;
  for (const auto& [row, label] : evidence.verified()) numbers.insert(numbers.end(), {row, label});
  if (const auto& annotations = evidence.annotations()) {
    for (const auto& [row, annotator, label] : annotations->votes())
      numbers.insert(numbers.end(), {row, annotator, label});
  }
  return digest_of(numbers);
}

/// What the votes' counts show, without a model of each annotator. EM would not
/// recover from counts that spammers have tilted, so those are made again without them.
template <class E>
NoiseFit<TransitionNoise> count_votes(const E& executor, const Annotations& votes,
                                      const LabelShares& counts, const Matrix<float>& held_out,
                                      const Scorer& score, const RowGroups& groups,
                                      EstimateOptions options) {
  const auto kept = SpammerTest{votes, held_out}.votes_to_recount();
  if (!kept) return fit_transition(executor, held_out, counts);
  const LabelShares shares{kept->counts()};
  const ClassEstimate<> anew = estimate_from(executor, score(shares.targets()), score, shares,
                                             groups, options, TransitionNoise{shares.classes()});
  return fit_transition(executor, anew.probabilities, shares);
}

/// Corrects the posterior of `start`, and notes what that changes.
template <class E>
void learn_from_verified(const E& executor, const Evidence& evidence, const Scorer& score,
                         const TrainingPoints& rows, const PriorAndLikelihood& start,
                         std::uint64_t seed, WeighedEvidence& weighed) {
  constexpr int refits = 2;
  // So many rows that were not chosen for their answers tell noise from overlap.
  constexpr Index enough = 30;
  const std::vector<bool> by_answer =
      chosen_by_answer(weighed.given, weighed.order, evidence.verified());
  Correction correction{executor, evidence, weighed.given, start, rows, by_answer, seed};
  for (int round = 0; round < refits; ++round) {
    correction.refit(executor, [&](const Matrix<float>& targets) {
      return pool_toward(executor, views_of(score(targets)), targets).second;
    });
  }
  weighed.corrected = correction.posterior(executor);

  auto& [verified, checks, review, grounds, digest] = weighed.record;
  checks = correction.checks(executor, by_answer);
  const Matrix<float> earlier = start.posterior(executor);
  grounds.corroborated |= review.verified - std::ranges::count(by_answer, true) >= enough;
  review.earlier_noise_rate = noise_rate_of(weighed.given, earlier);
  for (const Index i : weighed.to_review())
    review.changed += top_class(earlier.row(i)) == top_class(weighed.corrected.row(i)) ? 0 : 1;
}

/// Weighs the evidence, from the probabilities that were held out from its `shares`. The second of
/// the pair is the posterior, if there are votes or verified rows. With `lists` there is none:
/// votes are then only counted, and a verified row says nothing of the others.
template <class E>
std::pair<WeighedEvidence, Matrix<float>> weigh(const E& executor, const Evidence& evidence,
                                                Matrix<float> held_out, const Scorer& score,
                                                const TrainingPoints& rows, EstimateOptions options,
                                                const Matrix<std::int32_t>& lists) {
  const std::uint64_t seed = options.seed;
  const bool dense = lists.columns() == 0;
  const Annotations* annotations =
      dense && evidence.annotations() ? &*evidence.annotations() : nullptr;
  WeighedEvidence weighed{dense ? evidence.given(seed) : evidence.shares(),
                          std::move(held_out),
                          {},
                          {},
                          rows.groups.ids(),
                          {},
                          {},
                          {},
                          lists};
  const LabelShares listed = weighed.listed_shares(executor, weighed.probabilities);
  auto counted = annotations != nullptr
                     ? count_votes(executor, *annotations, evidence.shares(), weighed.probabilities,
                                   score, rows.groups, options)
                     : fit_transition(executor, weighed.probabilities, listed);
  PriorAndLikelihood start{std::move(counted.prior), std::move(counted.likelihood)};
  weighed.record.grounds = {counted.informative, counted.overlapping};
  if (annotations != nullptr) {
    const AnnotatorModel model{*annotations};
    // With neither features nor other people to judge an annotator by, EM would only drift.
    if (counted.informative || model.second_opinions() > 0.05)
      start = fit_annotators(executor, model, score, start);
    weighed.record.grounds.corroborated = model.has_second_opinions();
  }
  // Noise that cannot be told from overlap is what a review is for, so the order expects some.
  Matrix<float> posterior = start.noisier_likelihood(0.1F, listed.columns(start.prior));
  write_posterior(executor, start.prior, posterior, posterior);
  weighed.order = ReviewOrder{listed, seed, posterior};
  if (annotations == nullptr && evidence.verified().empty())
    return {std::move(weighed), Matrix<float>{}};

  weighed.record.verified = evidence.verified();
  weighed.record.review = weighed.order.review_of(weighed.given, evidence.verified());
  weighed.record.digest = digest_of_evidence(evidence);
  if (!dense) {
    weighed.record.review.earlier_noise_rate = noise_rate_of(listed, start.posterior(executor));
    return {std::move(weighed), Matrix<float>{}};
  }
  if (!evidence.verified().empty())
    learn_from_verified(executor, evidence, score, rows, start, seed, weighed);
  posterior = evidence.verified().empty() ? start.posterior(executor) : weighed.corrected;
  if (annotations != nullptr) {
    AnnotatorCounts counts{*annotations};
    counts.count(executor, posterior);
    weighed.annotators = counts.qualities(posterior);
    weighed.probabilities = std::move(start.prior);
    weighed.likelihood = std::move(start.likelihood);
  }
  return {std::move(weighed), std::move(posterior)};
}

}  // namespace detail

/// Is `fit_evidence` for N x K probabilities of your own, in place of embeddings. These come from
/// cross-validation on the given labels or the votes, and have not seen a verified label. It learns
/// less than `fit_evidence`, and gives no classifier.
///
/// @code
/// const candor::Evidence evidence{{labels, K}, verified};
/// const auto weighed = candor::weigh_evidence(candor::par, cross_validated, evidence);
/// const auto audit = candor::audit_labels(candor::par, weighed);
/// @endcode
template <Executor E, MatrixLike Probabilities>
WeighedEvidence weigh_evidence(const E& executor, const Probabilities& held_out,
                               const Evidence& evidence, const EvidenceOptions& options = {}) {
  constexpr std::string_view where = "weigh_evidence";
  static_assert(detail::OnHost<E> && !E::spans_ranks,
                "candor: evidence is weighed on seq or par, with all rows");
  detail::checked(where, "the number of rows", evidence.samples(), detail::positive);
  Matrix<float> table = detail::checked_probabilities(where, "held_out", held_out,
                                                      {evidence.samples(), evidence.classes()});
  const detail::Scorer score =
      [scores = detail::scores_of(executor, table, 1e-6)](const Matrix<float>& /*targets*/) {
        return std::vector(1, scores);
      };
  const TrainingPoints rows{{}, {}, RowGroups{evidence.samples(), options.groups}};
  return detail::weigh(executor, evidence, std::move(table), score, rows, {1, options.seed}, {})
      .first;
}

}  // namespace candor
