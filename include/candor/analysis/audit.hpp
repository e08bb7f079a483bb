#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/analysis/audit_warning.hpp"
#include "candor/analysis/verdict.hpp"
#include "candor/core/radix_sort.hpp"
#include "candor/label/consensus.hpp"

// Which labels are wrong.
namespace candor {

/// What `audit_labels` finds.
struct LabelAudit {
  /// One for each row.
  std::vector<Verdict> rows;
  /// The mean score of the labelled rows. Mistakes between classes that overlap look like the
  /// overlap itself, so on real noise it is usually too low until rows are verified. It lies within
  /// the `review`'s interval.
  double noise_rate = 0;
  /// The share of the labelled rows whose labels lack the class that the probabilities alone
  /// favour. It counts their mistakes too, so it is too high for a noise rate.
  double disagreement = 0;
  /// T(j, k) = P(given label k | true class j). A set counts as one such label among distractors.
  /// For a method or a fit of over 4,096 classes it is empty, and only the `noise` has it.
  Matrix<double> transition;
  std::vector<AuditWarning> warnings;
  /// The shares of the labelled rows that have these verdicts.
  double wrong_share = 0;
  double doubtful_share = 0;
  /// What the verified rows show, if there are any.
  Review review{};
  /// The `transition` for any number of classes.
  TransitionNoise noise{};

  /// All rows, the highest score first, and equals in their own order.
  [[nodiscard]] std::vector<Index> suspects() const {
    return detail::falling_order(std::ssize(rows),
                                 [view = VectorView{rows}](Index i) { return view[i].score; });
  }
};

namespace detail {

/// A class that lies inside another looks like frequent noise between the two, and two classes that
/// the features do not tell apart like an even mix. Rare slips look like neither.
inline bool may_be_overlap(const TransitionNoise& transition, bool overlapping, Index truth,
                           LeadingLabels labels) {
  const double frequent = overlapping ? 0.05 : 0.8 * transition(truth, truth);
  return labels.any([&](Index k) { return transition(truth, k) > frequent; });
}

/// The warnings on single classes. A class that loses all its rows may be one that the features
/// cannot show, so none of its rows is called wrong.
inline void warn_of_classes(LabelAudit& audit, const LabelShares& given) {
  using enum AuditWarning::Kind;
  const VectorView rows{audit.rows};
  std::vector<Index> had(static_cast<std::size_t>(given.classes()));
  std::vector<Index> kept = had;
  for (const Index i : given.labelled()) {
    LeadingLabels{given.view(), i}.each([&](Index j) {
      ++VectorView{had}[j];
      VectorView{kept}[j] += rows[i].kind == Verdict::Kind::fine ? 1 : 0;
    });
  }
  const auto is_lost = [&](Index j) { return VectorView{kept}[j] == 0; };
  const std::vector<Index> mistakes = audit.noise.commonest_mistakes();
  bool any_lost = false;
  for (Index j = 0; j < given.classes(); ++j) {
    if (VectorView{had}[j] == 0) continue;
    const Index k = VectorView{mistakes}[j];
    if (is_lost(j)) {
      any_lost = true;
      audit.warnings.push_back({class_lost, j});
    } else if (k >= 0 && std::pair{audit.noise(j, k), j} > std::pair{audit.noise(j, j), k}) {
      audit.warnings.push_back({label_outvoted, j});
    }
  }
  if (!any_lost) return;
  for (const Index i : given.labelled()) {
    if (LeadingLabels{given.view(), i}.any(is_lost)) {
      rows[i].kind = std::min(rows[i].kind, Verdict::Kind::doubtful);
    }
  }
}

/// A labelled row's verdict, in view of what the other rows say too.
inline Verdict::Kind kind_on(const Verdict& verdict, RowSigns row, Grounds grounds) {
  if (!grounds.informative && !grounds.corroborated) return Verdict::Kind::fine;
  // A corroborated score is calibrated, so dissent counts only where it leaves a doubt.
  const bool doubted = row.speaks_against && (!grounds.corroborated || verdict.score > 0.2);
  return std::max(verdict.kind, doubted ? Verdict::Kind::doubtful : Verdict::Kind::fine);
}

/// A verified row's class is known, whatever its posterior says.
inline void take_verified(VectorView<Verdict> verdicts, const std::vector<VerifiedRow>& verified,
                          const LabelShares& given) {
  for (const auto& [row, label] : verified) {
    const bool right = LeadingLabels{given.view(), row}.contains(label);
    verdicts[row] = {right ? 0.0 : 1.0, label, 1, right ? verdicts[row].alternative : label};
  }
}

CANDOR_NOINLINE inline LabelAudit audit_of(RowEvidence evidence, const TransitionNoise& transition,
                                           const EvidenceRecord& record, const LabelShares& given) {
  using enum Verdict::Kind;
  const auto [informative, overlapping, corroborated] = record.grounds;
  constexpr Index most_dense_classes = 4096;
  LabelAudit audit{.rows = std::move(evidence.verdicts),
                   .transition = {},
                   .warnings = {},
                   .review = record.review,
                   .noise = transition};
  if (given.classes() <= most_dense_classes) audit.transition = transition.transition();
  const double each = 1 / static_cast<double>(std::max<std::size_t>(given.labelled().size(), 1));
  double outside_sets = 0;

  take_verified(audit.rows, record.verified, given);
  bool overlap = false;
  for (const Index i : given.labelled()) {
    Verdict& verdict = VectorView{audit.rows}[i];
    const RowSigns signs = VectorView{evidence.signs}[i];
    verdict.kind = kind_on(verdict, signs, record.grounds);
    if (verdict.kind == wrong && !corroborated &&
        may_be_overlap(transition, overlapping, verdict.alternative, {given.view(), i})) {
      verdict.kind = doubtful;
      overlap = true;
    }
    audit.noise_rate += each * verdict.score;
    audit.disagreement += signs.disagrees ? each : 0;
    outside_sets += each * (1 - double{signs.within_set});
  }
  if (!informative && !corroborated) audit.warnings.push_back({AuditWarning::Kind::weak_evidence});
  if (overlap) audit.warnings.push_back({AuditWarning::Kind::classes_overlap});
  if (given.has_sets() && outside_sets > 0.05)
    audit.warnings.push_back({AuditWarning::Kind::truth_outside_sets});
  if (!corroborated) warn_of_classes(audit, given);
  for (const VerifiedRow& row : record.verified) {
    Verdict& verdict = VectorView{audit.rows}[row.sample];
    verdict.kind = verdict.score > 0.5 ? wrong : fine;
  }
  audit.noise_rate = std::clamp(audit.noise_rate, record.review.noise_rate_low.value_or(0),
                                record.review.noise_rate_high.value_or(1));
  for (const Verdict& verdict : audit.rows) {
    audit.wrong_share += verdict.kind == wrong ? each : 0;
    audit.doubtful_share += verdict.kind == doubtful ? each : 0;
  }
  return audit;
}

/// The executor goes through the tables, and the host through what it finds of each row.
template <class E>
LabelAudit audit_of(const E& executor, const TransitionFit<E>& fit, const SharesOn<E>& given,
                    EvidenceRecord record = {}) {
  record.grounds = {fit.informative, fit.overlapping};
  return audit_of(evidence_of(executor, fit.prior, fit.posterior(executor), given), fit.noise,
                  record, in_space<Host>(executor, given));
}

/// The audit of a posterior that votes or verified rows have given.
template <class E>
LabelAudit audit_of(const E& executor, TableView<E> prior, TableView<E> posterior,
                    const EvidenceRecord& record, const SharesOn<E>& given) {
  TransitionNoise noise{given.classes()};
  noise.fit(executor, given, posterior);
  return audit_of(evidence_of(executor, prior, posterior, given), noise, record,
                  in_space<Host>(executor, given));
}

/// The audit of a prior that a trained network has had a say in. The noise stays that of `alone`,
/// since a network is surest of the rows whose labels are right, and would show too little.
template <class E>
LabelAudit audit_with_network(const E& executor, TransitionFit<E> alone, TableView<E> prior,
                              const SharesOn<E>& given, const EvidenceRecord& record = {}) {
  // Where there is next to no doubt, a network could only add its lean.
  if (leaves_doubt(executor, alone.prior, given)) {
    const Table<E> scores = scores_of(executor, prior, least_ratio, given.columns(prior));
    alone.fit_pool(executor, PoolFitter{executor, {scores}, given}, given);
  }
  return audit_of(executor, alone, given, record);
}

/// A user's N x K table.
template <class E, class Probabilities>
auto table_to_audit(const E& executor, std::string_view name, const Probabilities& probabilities,
                    Shape shape) {
  const auto view = input_matrix(probabilities);
  check_space<E>(view);
  check_shape("audit_labels", name, view, shape);
  check_entries(executor, "audit_labels", name, view, rounded_probability);
  return view;
}

/// Each row's likeliest class, on the host.
template <class E, class T>
std::vector<Index> favourites_in(const E& executor, MatrixView<const T, SpaceOf<E>> table) {
  auto memory = vector_for<Index>(executor, table.rows());
  Index* tops = memory.data();
  executor.for_each(
      table.rows(), [=] CANDOR_KERNEL(Index i) { tops[i] = top_class(local(table.row(i))); },
      table.columns());
  return in_space<Host>(executor, std::move(memory));
}

/// Who has an N x K table has room for K x K numbers too.
inline LabelAudit with_transition(LabelAudit audit) {
  if (audit.transition.rows() == 0) audit.transition = audit.noise.transition();
  return audit;
}

/// Fits the noise to a user's table. With many classes, it gives the labels shortlists.
template <class E, class Probabilities>
TransitionFit<E> fit_to_audit(const E& executor, const Probabilities& held_out,
                              SharesOn<E>& given) {
  const auto view =
      table_to_audit(executor, "held_out", held_out, {given.samples(), given.classes()});
  const Index length = list_length(given, classes_to_audit);
  if (length == 0) return fit_transition(executor, table_of(executor, view), given);
  const Table<E> table = shortlist(executor, given, view, length);
  const auto sizes = staged(executor, column_means(executor, table, given.columns()));
  given.shortlists().rest_shape = measured_shape(executor, view, given.columns(), sizes.data());
  return fit_transition(executor, table, given);
}

}  // namespace detail

/// Finds the wrong labels, and estimates the noise rate and the transition matrix.
///
/// The N x K probabilities `held_out` must not rest on their row's own label. Take them from
/// cross-validation, or from `held_out_probabilities` if you have only embeddings. They lie in the
/// executor's memory, and the labels on the host. An entry outside [0, 1] throws `InvalidArgument`.
///
/// @code
/// const auto audit = candor::audit_labels(candor::par, cross_validated, {labels, K});
/// const std::vector<candor::Index> suspects = audit.suspects();  // the likeliest wrong first
/// @endcode
template <Executor E, MatrixLike Probabilities, detail::GivenLabels Given = CandidateSets>
LabelAudit audit_labels(const E& executor, const Probabilities& held_out, const Given& given) {
  auto shares = detail::in_space<typename E::Space>(executor, LabelShares{given});
  return detail::with_transition(
      detail::audit_of(executor, detail::fit_to_audit(executor, held_out, shares), shares));
}

/// The same after training with any method. `trained` are the network's probabilities for its
/// training rows. They count as much as the held-out ones if it overrules the labels that those
/// find wrong, and not at all if it repeats 30% of them.
template <Executor E, MatrixLike Probabilities, MatrixLike Trained,
          detail::GivenLabels Given = CandidateSets>
LabelAudit audit_labels(const E& executor, const Probabilities& held_out, const Trained& trained,
                        const Given& given) {
  auto shares = detail::in_space<typename E::Space>(executor, LabelShares{given});
  const LabelShares& on_host = detail::in_space<Host>(executor, shares);
  const auto dense =
      detail::table_to_audit(executor, "trained", trained, {given.samples(), given.classes()});
  auto fit = detail::fit_to_audit(executor, held_out, shares);
  LabelAudit audit = detail::with_transition(detail::audit_of(executor, fit, shares));

  const std::vector<Index> top = detail::favourites_in(executor, dense);
  double doubted = 0;
  double repeated = 0;
  for (const Index i : on_host.labelled()) {
    if (VectorView{audit.rows}[i].kind != Verdict::Kind::wrong) continue;
    ++doubted;
    repeated += detail::LeadingLabels{on_host.view(), i}.contains(VectorView{top}[i]) ? 1 : 0;
  }
  constexpr double enough_to_tell = 10;
  if (doubted < enough_to_tell) return audit;
  if (2 * repeated > doubted) audit.warnings.push_back({AuditWarning::Kind::labels_memorised});
  const double weight = std::min(2.5 * (0.3 - repeated / doubted), 0.5);
  if (weight <= 0) return audit;
  const detail::Columns columns = shares.columns(fit.prior);
  const auto network = columns.listed() ? detail::at_columns(executor, dense, columns)
                                        : detail::table_of(executor, dense);
  auto prior = detail::scores_of(executor, fit.prior, detail::least_ratio, columns);
  const Pool pool{{1 - weight, weight},
                  std::vector<double>(static_cast<std::size_t>(given.classes()))};
  pool.probabilities(executor, {prior, detail::scores_of(executor, network, 1e-6, columns)}, prior,
                     columns);
  return detail::with_transition(
      detail::audit_with_network(executor, std::move(fit), prior, shares));
}

/// Audits labels, or a majority, by what `fit_evidence` or `weigh_evidence` has found. A verified
/// row's score is 0 or 1.
template <Executor E>
LabelAudit audit_labels(const E& executor, const WeighedEvidence& evidence) {
  using Space = typename E::Space;
  const auto placed = [&](std::string_view name, const Matrix<float>& table) {
    return detail::in_space<Space>(executor, evidence.checked("audit_labels", name, table));
  };
  const auto prior = placed("probabilities", evidence.probabilities);
  const auto given = evidence.listed_shares(executor, prior);
  if (evidence.labels_only()) {
    return detail::audit_of(executor, detail::fit_transition(executor, prior, given), given,
                            evidence.record);
  }
  const bool corrected = evidence.corrected.rows() > 0;
  auto posterior = corrected ? placed("corrected", evidence.corrected)
                             : placed("likelihood", evidence.likelihood);
  if (!corrected) detail::write_posterior(executor, prior, posterior, posterior);
  return detail::audit_of(executor, prior, posterior, evidence.record, given);
}

/// The same after training with `Consensus`, which has measured how far its network can be trusted.
template <Executor E>
LabelAudit audit_labels(const E& executor, const BasicConsensus<typename E::Space>& updater) {
  // Even a trusted network leans toward its own targets, so the held-out half stays.
  const auto prior = [&] { return updater.listed_prior(executor, updater.trust() / 2); };
  const auto audit_with = [&](detail::TableView<E> chances, detail::TableView<E> posterior) {
    return detail::audit_of(executor, chances, posterior, updater.record(), updater.given());
  };
  if (const auto& corrected = updater.corrected(); !corrected.empty()) {
    detail::Table<E> posterior;
    const bool network_counts =
        updater.tables().posterior.rows() > 0 &&
        detail::leaves_doubt(
            executor,
            detail::fit_transition(executor, updater.tables().held_out, updater.given()).prior,
            updater.given());
    detail::transfer(executor, network_counts ? updater.tables().posterior : corrected.table(),
                     posterior);
    corrected.mix_into(executor, posterior.view(), 0.5);
    return audit_with(updater.tables().held_out, posterior);
  }
  if (updater.noise().has_votes()) {
    const auto chances = prior();
    detail::Table<E> posterior(chances.rows(), chances.columns());
    detail::write_posterior(executor, chances, updater.noise().of_votes(), posterior);
    return audit_with(chances, posterior);
  }
  auto fit = detail::fit_transition(executor, updater.tables().held_out, updater.given());
  if (updater.trust() == 0)
    return detail::audit_of(executor, fit, updater.given(), updater.record());
  return detail::audit_with_network(executor, std::move(fit), prior(), updater.given(),
                                    updater.record());
}

/// The same for a method whose updater is `Consensus`.
template <Executor E, class Method>
  requires requires(const Method& method) { method.updater(); }
LabelAudit audit_labels(const E& executor, const Method& method) {
  static_assert(
      detail::is_instance<std::remove_cvref_t<decltype(method.updater())>, BasicConsensus>,
      "candor: after any method but consensus, call audit_labels(executor, held_out, "
      "trained, given)");
  return audit_labels(executor, method.updater());
}

}  // namespace candor
