#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/estimation/detail/shortlisting.hpp"
#include "candor/estimation/review.hpp"

namespace candor {

/// How well an annotator labels.
struct AnnotatorQuality {
  Index annotator = 0;
  Index votes = 0;
  /// The estimated share of its votes that are right, and a 90% interval.
  double accuracy = 0;
  double accuracy_low = 0;
  double accuracy_high = 0;
  /// Its commonest mistake is to give rows of the `confused_class` the label `confused_with`, as it
  /// is expected to have done `confusions` times. Both classes are -1 if that is under a half.
  Index confused_class = -1;
  Index confused_with = -1;
  double confusions = 0;
};

namespace detail {

/// What an audit may conclude from a posterior.
struct Grounds {
  /// As in a `NoiseFit`.
  bool informative = false;
  bool overlapping = false;
  /// Whether verified rows or several annotators tell noise from overlap, as features cannot.
  bool corroborated = false;
};

/// A verified row, and the chance that a correction gave its label without having seen it.
struct CheckedRow {
  Index row;
  Index label;
  double chance;
};

/// What training and the audit need of the evidence beside its tables.
struct EvidenceRecord {
  std::vector<VerifiedRow> verified{};
  /// Some of them, in random order, that were not chosen for their answers.
  std::vector<CheckedRow> checks{};
  Review review{};
  Grounds grounds{};
  /// Of the votes and the verified rows. It is 0 without both.
  std::uint32_t digest = 0;
};

}  // namespace detail

/// What `Evidence` says of each row's class. `Consensus` trains on it, and `audit_labels` judges by
/// it. `fit_evidence` and `weigh_evidence` make it.
struct WeighedEvidence {
  /// The given labels, or the votes' majority.
  LabelShares given;
  /// N x K: each row's class probabilities as the other rows tell them. With `shortlists`, this
  /// table and the others have a column for each class on a row's list, and a last one for the
  /// rest.
  Matrix<float> probabilities;
  /// N x K: the chance of a row's votes for each class, up to a factor. It is empty without
  /// `Annotations`, since a transition matrix then says all.
  Matrix<float> likelihood;
  /// N x K: each row's posterior as the verified rows correct it. It is empty without them.
  Matrix<float> corrected;
  /// Each row's group, or none.
  std::vector<Index> groups;
  /// The order in which a person should check the rows.
  ReviewOrder order;
  /// Each one that has voted, in rising order.
  std::vector<AnnotatorQuality> annotators;
  /// @cond
  detail::EvidenceRecord record;
  /// @endcond
  /// Empty or, with many classes, each row's likeliest ones and its labels.
  Matrix<std::int32_t> shortlists{};

  /// The N x K form of one of its tables. The classes off a row's list share its rest by their
  /// sizes.
  template <detail::OnHost E>
  [[nodiscard]] Matrix<float> dense(const E& executor, const Matrix<float>& table) const {
    return detail::ClassRows{checked("dense", "table", table), columns()}.dense(executor);
  }

  /// @cond
  /// Whether neither annotators' models nor a correction add to the `probabilities`.
  [[nodiscard]] bool labels_only() const { return likelihood.rows() == 0 && corrected.rows() == 0; }
  /// @endcond

  /// The rows that are still to be checked, in the `order`.
  [[nodiscard]] std::vector<Index> to_review() const { return order.without(record.verified); }

  /// @cond
  [[nodiscard]] detail::Columns columns() const { return {shortlists, given.class_shares()}; }

  /// A copy of a table that has the shape that the lists imply.
  [[nodiscard]] Matrix<float> checked(std::string_view where, std::string_view name,
                                      const Matrix<float>& table) const {
    detail::check_lists(where, shortlists, given);
    const Index width = columns().listed() ? shortlists.columns() + 1 : given.classes();
    return detail::checked_probabilities(where, name, table, {given.samples(), width});
  }

  /// `given` in the executor's memory, with the lists and the rivals that a `prior` shows.
  template <class E>
  [[nodiscard]] detail::SharesOn<E> listed_shares(const E& executor,
                                                  detail::TableView<E> prior) const {
    using Space = typename E::Space;
    detail::SharesOn<E> shares = detail::in_space<Space>(executor, given);
    if (columns().listed())
      detail::use_lists(executor, shares, detail::in_space<Space>(executor, shortlists), prior);
    return shares;
  }
  /// @endcond
};

}  // namespace candor
