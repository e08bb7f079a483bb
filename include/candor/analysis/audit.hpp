#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/analysis/audit_warning.hpp"
#include "candor/label/consensus.hpp"

// Which labels are wrong.
namespace candor {

/// What an audit says of one row.
struct Verdict {
  /// The chance that its true class is not among its given labels. 0 for an unlabelled row.
  double score;
  /// Its likeliest class, in view of its given labels too, and the chance of that.
  Index suggested;
  double probability;
  /// Its likeliest class outside its given labels, or -1 if there is none.
  Index alternative;

  friend bool operator==(const Verdict&, const Verdict&) = default;
};

/// What `audit_labels` finds.
struct LabelAudit {
  std::vector<Verdict> rows;
  /// The mean score of the labelled rows. It takes the noise on a class's clearest rows for that on
  /// all, so it is too low where people err mostly on unclear ones.
  double noise_rate = 0;
  /// The share of the labelled rows whose labels lack the class that the probabilities alone
  /// favour. It counts their mistakes too, so it is too high for a noise rate.
  double disagreement = 0;
  /// T(j, k) = P(given label k | true class j). A set counts as one such label among distractors.
  Matrix<double> transition;
  std::vector<AuditWarning> warnings;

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

inline Verdict verdict_on(VectorView<const float> posterior, std::span<const std::int32_t> set) {
  // The two sums stay apart, so that scores near 1 keep their order.
  double inside = 0;
  double outside = 0;
  Index alternative = -1;
  for (Index j = 0; j < posterior.size(); ++j) {
    const bool given = std::ranges::binary_search(set, j);
    (given ? inside : outside) += posterior[j];
    if (!given && (alternative < 0 || posterior[j] > posterior[alternative])) alternative = j;
  }
  const Index top = top_class(posterior);
  return {outside / (inside + outside), top, posterior[top] / (inside + outside), alternative};
}

inline std::vector<AuditWarning> warnings_for(const LabelAudit& audit, const LabelShares& given) {
  using enum AuditWarning::Kind;
  std::vector<Index> had(static_cast<std::size_t>(given.classes()));
  std::vector<Index> kept = had;
  bool sets = false;
  for (const Index i : given.labelled()) {
    const Index suggested = VectorView{audit.rows}[i].suggested;
    for (const Index j : given.support()[i]) ++VectorView{had}[j];
    VectorView{kept}[suggested] += given.support().contains(i, suggested) ? 1 : 0;
    sets = sets || given[i].size() > 1;
  }
  std::vector<AuditWarning> warnings;
  if (given.labelled().empty()) return {{weak_evidence}};
  const double by_guessing =
      static_cast<double>(std::ranges::max(had)) / static_cast<double>(given.labelled().size());
  if (1 - audit.disagreement < by_guessing + 0.05 * (1 - by_guessing)) {
    warnings.push_back({weak_evidence});
  }
  if (sets && audit.noise_rate > 0.05) warnings.push_back({truth_outside_sets});
  for (Index j = 0; j < given.classes(); ++j) {
    if (VectorView{had}[j] == 0) continue;
    if (VectorView{kept}[j] == 0) {
      warnings.push_back({class_lost, j});
    } else if (top_class(audit.transition.row(j)) != j) {
      warnings.push_back({label_outvoted, j});
    }
  }
  return warnings;
}

/// `anchored` comes from held-out probabilities alone: a trained network is surest of the rows
/// whose labels are right, so its anchors would show too little.
template <class E>
LabelAudit audit_prior(const E& executor, Matrix<float> probabilities, const NoiseModel& anchored) {
  const LabelShares& given = anchored.given();
  Matrix<float> prior(given.samples(), given.classes());
  take_logarithms(executor, probabilities, 1e-12);
  // A model of noisy labels is less sure than one of true classes, and others are too sure.
  Witness model{probabilities, 1};
  Witness nobody = silent_witness(prior);
  pool(executor, model, nobody, prior);
  // Anchors are few and tend to show too little noise, which a lower power would make up for.
  NoiseModel noise = anchored.with_strays(prior);
  for (int step = 0; step < 100; ++step) {
    const double before = model.weight;
    improve_weights(model, nobody, prior, noise);
    pool(executor, model, nobody, prior);
    noise = anchored.with_strays(prior);
    if (step >= 7 && model.weight < 1.001 * before) break;
  }
  Matrix<float>& posterior = probabilities;
  noise.posterior(executor, prior, posterior);

  LabelAudit audit{.rows = {}, .transition = noise.transition(), .warnings = {}};
  for (Index i = 0; i < given.samples(); ++i) {
    audit.rows.push_back(verdict_on(posterior.row(i), given.support()[i]));
  }
  for (const Index i : given.labelled()) {
    const auto count = static_cast<double>(given.labelled().size());
    audit.noise_rate += VectorView{audit.rows}[i].score / count;
    audit.disagreement += given.support().contains(i, top_class(prior.row(i))) ? 0 : 1 / count;
  }
  audit.warnings = warnings_for(audit, given);
  return audit;
}

}  // namespace detail

/// Audits labels by N x K probabilities that do not rest on their row's own labels: from
/// cross-validation, or from `held_out_probabilities` if you have only embeddings.
template <Executor E, MatrixLike Probabilities, detail::GivenLabels Given = CandidateSets>
LabelAudit audit_labels(const E& executor, const Probabilities& held_out, const Given& given) {
  static_assert(detail::OnHost<E>, "candor: audit_labels runs on the host");
  const detail::LabelShares shares{given};
  Matrix<float> prior = detail::checked_probabilities("audit_labels", "held_out", held_out, shares);
  const detail::NoiseModel noise{prior, shares};
  return detail::audit_prior(executor, std::move(prior), noise);
}

/// The same after training with any method. `trained` are the network's probabilities for its
/// training rows. They count as much as the held-out ones if it overrules most of the labels that
/// those find wrong, and otherwise not at all.
template <Executor E, MatrixLike Probabilities, MatrixLike Trained,
          detail::GivenLabels Given = CandidateSets>
LabelAudit audit_labels(const E& executor, const Probabilities& held_out, const Trained& trained,
                        const Given& given) {
  constexpr std::string_view where = "audit_labels";
  const detail::LabelShares shares{given};
  Matrix<float> network = detail::checked_probabilities(where, "trained", trained, shares);
  LabelAudit audit = audit_labels(executor, held_out, given);
  Index doubted = 0;
  Index repeated = 0;
  for (const Index i : shares.labelled()) {
    if (VectorView{audit.rows}[i].score <= 0.5) continue;
    ++doubted;
    repeated += shares.support().contains(i, detail::top_class(network.row(i))) ? 1 : 0;
  }
  constexpr Index enough_to_tell = 10;
  if (doubted < enough_to_tell) return audit;
  if (2 * repeated > doubted) {
    audit.warnings.push_back({AuditWarning::Kind::labels_memorised});
    return audit;
  }
  Matrix<float> prior{held_out};
  const detail::NoiseModel noise{prior, shares};
  detail::take_logarithms(executor, prior);
  detail::take_logarithms(executor, network);
  detail::pool(executor, {prior, 0.5}, {network, 0.5}, prior);
  return detail::audit_prior(executor, std::move(prior), noise);
}

/// The same after training with `Consensus`, which has measured how far its network can be trusted.
template <Executor E>
LabelAudit audit_labels(const E& executor, const Consensus& updater) {
  const detail::LabelShares shares{updater.given()};
  const detail::NoiseModel noise{updater.prior(executor, 0), shares};
  // Even a trusted network leans toward its own targets, so the held-out half stays.
  return detail::audit_prior(executor, updater.prior(executor, updater.trust() / 2), noise);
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
