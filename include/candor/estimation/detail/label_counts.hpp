#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "candor/estimation/label_shares.hpp"

namespace candor::detail {

/// How often each true class has each label.
struct LabelCounts {
  /// A row for each label. With shortlists, its columns are those of its `rivals`.
  Matrix<double> by_label;
  Columns rivals;
  /// How many rows each class has.
  std::vector<double> sizes;

  /// Calls `visit(truth, label, count)` for each count that stands for one class.
  template <class Visit>
  void each(Visit visit) const {
    for (Index k = 0; k < by_label.rows(); ++k) {
      for (Index n = 0; n < rivals.named(by_label); ++n)
        visit(rivals.class_at(k, n), k, by_label(k, n));
    }
  }

  /// How many of a class's rows have its label.
  [[nodiscard]] double right(Index j) const { return by_label(j, rivals.column_of(j, j)); }
  [[nodiscard]] double size(Index j) const { return VectorView{sizes}[j]; }
};

/// For each label, the sums of its rows' `weights` times its share of them.
template <class E>
Matrix<double> sums_by_label(const E& executor, const SharesOn<E>& given, TableView<E> weights) {
  constexpr Index others = Shortlists<Host>::rival_count;
  constexpr Index spare = Shortlists<Host>::spare_places;
  const bool listed = given.columns(weights).listed();
  const auto by_label = given.by_label();
  const RivalPlaces rivals = given.rival_places();
  const bool has_sets = given.has_sets();
  GroupSums<E> sums{executor, given.classes(), listed ? others + spare : given.classes(),
                    by_label.entries.size()};
  sums.add(by_label.starts, [=] CANDOR_KERNEL(Index n, typename E::Team team, double* totals) {
    const LabelEntry entry = by_label.entries[n];
    const auto row = local(weights.row(entry.row));
    // A label's rows lie far apart.
    const Index next = by_label.entries[std::min(n + 12, by_label.entries.size() - 1)].row;
    prefetch(&weights(next, 0));
    prefetch(&weights(next, std::min<Index>(row.size() - 1, 16)));
    if (listed) prefetch(rivals.starts + next);
    if (!listed) {
      each_entry(row, [&](Index j, float weight) { totals[j] += entry.share * weight; }, team);
    } else if (team.leads()) {
      const std::uint8_t* places =
          has_sets ? rivals.of_label(entry.row, by_label.label_of(n)) : rivals.of(entry.row, 0);
      for (Index j = 0; j + 1 < row.size(); ++j) totals[places[j]] += entry.share * row[j];
      totals[others] += entry.share * row[row.size() - 1];
    }
  });
  Matrix<double> totals = std::move(sums).totals();
  if (!listed) return totals;
  for (Index k = 0; k < totals.rows(); ++k)
    totals(k, others) = total_of(std::as_const(totals).row(k).slice(others, spare), OneThread{});
  return Matrix<double>{left_columns(totals.view(), others + 1)};
}

/// Each labelled row belongs to a class with the weight in `memberships`.
template <class E>
LabelCounts label_counts(const E& executor, const SharesOn<E>& given, TableView<E> memberships) {
  LabelCounts counts{sums_by_label(executor, given, memberships), {}, {}};
  if (const Columns columns = given.columns(memberships); columns.listed()) {
    counts.rivals = {given.shortlists().rivals, columns.shares};
    counts.sizes =
        ListedSizes{executor, columns, columns.shares}.sums(memberships, given.labelled_flags());
  } else {
    resize(counts.sizes, given.classes());
    counts.each([&](Index j, Index /*k*/, double count) { VectorView{counts.sizes}[j] += count; });
  }
  return counts;
}

}  // namespace candor::detail
