#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/analysis/audit_warning.hpp"
#include "candor/label/consensus.hpp"

// Which labels are wrong.
namespace candor {

/// What an audit says of one row.
struct Verdict {
  enum class Kind : std::uint8_t {
    fine,      ///< Nothing speaks against its label.
    doubtful,  ///< The other rows speak for another class, so it is worth a look.
    wrong,     ///< The evidence leaves little doubt.
  };

  /// The chance that its true class is not among its given labels. Of a crowd's votes, only the
  /// classes with the most count as given. 0 for an unlabelled row.
  double score;
  /// Its likeliest class, in view of its given labels too, and the chance of that.
  Index suggested;
  double probability;
  /// Its likeliest class outside its given labels, or -1 if there is none.
  Index alternative;
  Kind kind = Kind::fine;

  /// "fine", "doubtful" or "wrong".
  [[nodiscard]] std::string_view name() const {
    if (kind == Kind::fine) return "fine";
    return kind == Kind::doubtful ? "doubtful" : "wrong";
  }

  friend bool operator==(const Verdict&, const Verdict&) = default;
};

/// What `audit_labels` finds.
struct LabelAudit {
  std::vector<Verdict> rows;
  /// The mean score of the labelled rows. Mistakes between classes that overlap look like the
  /// overlap itself, so on real noise it is usually too low: read `doubtful_share` beside it.
  double noise_rate = 0;
  /// The share of the labelled rows whose labels lack the class that the probabilities alone
  /// favour. It counts their mistakes too, so it is too high for a noise rate.
  double disagreement = 0;
  /// T(j, k) = P(given label k | true class j). A set counts as one such label among distractors.
  Matrix<double> transition;
  std::vector<AuditWarning> warnings;
  /// The shares of the labelled rows that have these verdicts.
  double wrong_share = 0;
  double doubtful_share = 0;

  /// All rows, the highest score first, and equals in their own order.
  [[nodiscard]] std::vector<Index> suspects() const {
    std::vector<Index> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [view = VectorView{rows}](Index i) { return std::pair{-view[i].score, i}; });
    return order;
  }
};

namespace detail {

/// The labels of a row that have the largest share: all of a set, or a crowd's majority.
inline std::vector<Index> leading_labels(const LabelShares& given, Index sample) {
  const double most = std::ranges::max(given[sample]);
  std::vector<Index> labels;
  given.each(sample, [&](Index k, double share) {
    if (share == most) labels.push_back(k);
  });
  return labels;
}

/// Its kind goes by the score alone.
inline Verdict verdict_on(VectorView<const float> posterior, std::span<const Index> labels) {
  // The two sums stay apart, so that scores near 1 keep their order.
  double inside = 0;
  double outside = 0;
  Index alternative = -1;
  for (Index j = 0; j < posterior.size(); ++j) {
    const bool given = std::ranges::binary_search(labels, j);
    (given ? inside : outside) += posterior[j];
    if (!given && (alternative < 0 || posterior[j] > posterior[alternative])) alternative = j;
  }
  const Index top = top_class(posterior);
  Verdict verdict{outside / (inside + outside), top, posterior[top] / (inside + outside),
                  alternative};
  if (verdict.score > 0.5) verdict.kind = Verdict::Kind::doubtful;
  if (verdict.score > 0.8) verdict.kind = Verdict::Kind::wrong;
  return verdict;
}

/// Whether the prior favours a class outside the labels, and not just for being the larger one.
inline bool speaks_against(VectorView<const float> prior, std::span<const Index> labels,
                           VectorView<const double> class_shares) {
  const Index top = top_class(prior);
  return std::ranges::all_of(labels, [&](Index k) {
    return prior[top] > prior[k] && prior[top] * class_shares[k] > prior[k] * class_shares[top];
  });
}

/// A class that lies inside another looks like frequent noise between the two, and two classes that
/// the features do not tell apart like an even mix. Rare slips look like neither.
inline bool may_be_overlap(const NoiseFit<TransitionNoise>& fit, Index truth,
                           std::span<const Index> labels) {
  const Matrix<double>& transition = fit.noise.transition();
  const double frequent = fit.overlapping ? 0.05 : 0.8 * transition(truth, truth);
  return std::ranges::any_of(labels, [&](Index k) { return transition(truth, k) > frequent; });
}

/// The warnings on single classes. A class that loses all its rows may be one that the features
/// cannot show, so none of its rows is called wrong.
inline void review_classes(LabelAudit& audit, const LabelShares& given) {
  using enum AuditWarning::Kind;
  const VectorView rows{audit.rows};
  std::vector<Index> had(static_cast<std::size_t>(given.classes()));
  std::vector<Index> kept = had;
  for (const Index i : given.labelled()) {
    for (const Index j : leading_labels(given, i)) ++VectorView{had}[j];
    if (rows[i].kind != Verdict::Kind::fine) continue;
    for (const Index j : leading_labels(given, i)) ++VectorView{kept}[j];
  }
  const auto is_lost = [&](Index j) { return VectorView{kept}[j] == 0; };
  for (Index j = 0; j < given.classes(); ++j) {
    if (VectorView{had}[j] == 0) continue;
    if (is_lost(j)) {
      audit.warnings.push_back({class_lost, j});
    } else if (top_class(audit.transition.row(j)) != j) {
      audit.warnings.push_back({label_outvoted, j});
    }
  }
  for (const Index i : given.labelled()) {
    if (std::ranges::any_of(leading_labels(given, i), is_lost)) {
      rows[i].kind = std::min(rows[i].kind, Verdict::Kind::doubtful);
    }
  }
}

CANDOR_NOINLINE inline LabelAudit audit_of(const NoiseFit<TransitionNoise>& fit,
                                           const Matrix<float>& posterior,
                                           const LabelShares& given) {
  using enum Verdict::Kind;
  LabelAudit audit{.rows = {}, .transition = fit.noise.transition(), .warnings = {}};
  const std::vector<double> class_shares = column_means(fit.prior);
  const double each = 1 / static_cast<double>(std::max<std::size_t>(given.labelled().size(), 1));
  double outside_sets = 0;
  bool has_sets = false;
  bool overlap = false;
  for (Index i = 0; i < given.samples(); ++i) {
    const std::vector<Index> labels = leading_labels(given, i);
    Verdict& verdict = audit.rows.emplace_back(verdict_on(posterior.row(i), labels));
    if (!given.is_labelled(i)) continue;
    if (!fit.informative) {
      verdict.kind = fine;
    } else if (speaks_against(fit.prior.row(i), labels, class_shares)) {
      verdict.kind = std::max(verdict.kind, doubtful);
    }
    if (verdict.kind == wrong && may_be_overlap(fit, verdict.alternative, labels)) {
      verdict.kind = doubtful;
      overlap = true;
    }
    audit.noise_rate += each * verdict.score;
    if (!std::ranges::binary_search(labels, top_class(fit.prior.row(i))))
      audit.disagreement += each;
    outside_sets += each;
    for (const Index k : given.support()[i]) outside_sets -= each * posterior(i, k);
    has_sets = has_sets || given[i].size() > 1;
  }
  if (!fit.informative) audit.warnings.push_back({AuditWarning::Kind::weak_evidence});
  if (overlap) audit.warnings.push_back({AuditWarning::Kind::classes_overlap});
  if (has_sets && outside_sets > 0.05)
    audit.warnings.push_back({AuditWarning::Kind::truth_outside_sets});
  review_classes(audit, given);
  for (const Verdict& verdict : audit.rows) {
    audit.wrong_share += verdict.kind == wrong ? each : 0;
    audit.doubtful_share += verdict.kind == doubtful ? each : 0;
  }
  return audit;
}

/// The audit of a prior that a trained network has had a say in. The noise stays that of `alone`,
/// since a network is surest of the rows whose labels are right, and would show too little.
template <class E>
LabelAudit audit_with_network(const E& executor, NoiseFit<TransitionNoise> alone,
                              const Matrix<float>& prior, const LabelShares& given) {
  // Where the held-out probabilities leave next to no doubt, a network could only add its lean.
  if (Separation{alone.prior, given}.error > 0.03) {
    const Matrix<float> scores = scores_of(executor, prior);
    alone.fit_pool(executor, PoolFitter{{scores}, given.class_shares()}, given);
  }
  return audit_of(alone, alone.posterior(executor), given);
}

}  // namespace detail

/// Audits labels by N x K probabilities that do not rest on their row's own labels: from
/// cross-validation, or from `held_out_probabilities` if you have only embeddings.
template <Executor E, MatrixLike Probabilities, detail::GivenLabels Given = CandidateSets>
LabelAudit audit_labels(const E& executor, const Probabilities& held_out, const Given& given) {
  static_assert(detail::OnHost<E>, "candor: audit_labels runs on the host");
  // NOLINTNEXTLINE(performance-unnecessary-copy-*): `given` may be of another type.
  const LabelShares shares{given};
  const auto fit =
      detail::fit_transition(executor,
                             detail::checked_probabilities("audit_labels", "held_out", held_out,
                                                           {given.samples(), given.classes()}),
                             shares);
  return detail::audit_of(fit, fit.posterior(executor), shares);
}

/// The same after training with any method. `trained` are the network's probabilities for its
/// training rows. They count as much as the held-out ones if it overrules the labels that those
/// find wrong, and not at all if it repeats 30% of them.
template <Executor E, MatrixLike Probabilities, MatrixLike Trained,
          detail::GivenLabels Given = CandidateSets>
LabelAudit audit_labels(const E& executor, const Probabilities& held_out, const Trained& trained,
                        const Given& given) {
  constexpr std::string_view where = "audit_labels";
  // NOLINTNEXTLINE(performance-unnecessary-copy-*): `given` may be of another type.
  const LabelShares shares{given};
  const detail::Shape shape{given.samples(), given.classes()};
  const Matrix<float> network = detail::checked_probabilities(where, "trained", trained, shape);
  auto fit = detail::fit_transition(
      executor, detail::checked_probabilities(where, "held_out", held_out, shape), shares);
  LabelAudit audit = detail::audit_of(fit, fit.posterior(executor), shares);
  double doubted = 0;
  double repeated = 0;
  for (const Index i : shares.labelled()) {
    if (VectorView{audit.rows}[i].kind != Verdict::Kind::wrong) continue;
    ++doubted;
    repeated += std::ranges::binary_search(detail::leading_labels(shares, i),
                                           detail::top_class(network.row(i)))
                    ? 1
                    : 0;
  }
  constexpr double enough_to_tell = 10;
  if (doubted < enough_to_tell) return audit;
  if (2 * repeated > doubted) audit.warnings.push_back({AuditWarning::Kind::labels_memorised});
  const double weight = std::min(2.5 * (0.3 - repeated / doubted), 0.5);
  if (weight <= 0) return audit;
  Matrix<float> prior = detail::scores_of(executor, fit.prior);
  const Pool pool{{1 - weight, weight},
                  std::vector<double>(static_cast<std::size_t>(shape.columns))};
  pool.probabilities(executor, {prior, detail::scores_of(executor, network, 1e-6)}, prior);
  return detail::audit_with_network(executor, std::move(fit), prior, shares);
}

/// The same after training with `Consensus`, which has measured how far its network can be trusted.
template <Executor E>
LabelAudit audit_labels(const E& executor, const Consensus& updater) {
  auto fit = detail::fit_transition(executor, updater.held_out(), updater.given());
  if (updater.trust() == 0) return detail::audit_of(fit, fit.posterior(executor), updater.given());
  // Even a trusted network leans toward its own targets, so the held-out half stays.
  return detail::audit_with_network(executor, std::move(fit),
                                    updater.prior(executor, updater.trust() / 2), updater.given());
}

/// The same for a method whose updater is `Consensus`.
template <Executor E, class Method>
  requires requires(const Method& method) { method.updater(); }
LabelAudit audit_labels(const E& executor, const Method& method) {
  static_assert(std::is_same_v<decltype(method.updater()), const Consensus&>,
                "candor: after any method but consensus, call audit_labels(executor, held_out, "
                "trained, given)");
  return audit_labels(executor, method.updater());
}

}  // namespace candor
