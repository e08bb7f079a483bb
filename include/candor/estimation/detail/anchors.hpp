#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "candor/core/random.hpp"
#include "candor/core/sort_item.hpp"
#include "candor/estimation/detail/tables.hpp"
#include "candor/estimation/label_shares.hpp"

// Anchors are the rows that a prior is surest belong to a class. They stand in for that class, so
// their labels show how it is labelled, however ill-calibrated the prior is.
namespace candor::detail {

/// The usual share of a class that are its anchors.
inline constexpr double anchor_share = 0.3;

struct WeightedRow {
  VectorView<const float> row;
  float weight;

  constexpr float operator()(Index j) const { return weight * row[j]; }
};

/// The entries of a prior that may be anchors of the classes in [first, end).
struct AnchorCandidates {
  MatrixView<const float> prior;
  Columns columns;
  const Index* rows;
  /// For each class, a probability that its anchors reach.
  const float* floors;
  Index first;
  Index end;

  /// Calls `visit(class, probability)` for those of the nth row.
  template <class Visit>
  CANDOR_HOST_DEVICE void each(Index n, Visit visit) const {
    for (Index j = 0; j < columns.named(prior); ++j) {
      const Index k = columns.class_at(rows[n], j);
      const float p = prior(rows[n], j);
      if (p >= floors[k] && k >= first && k < end) visit(k, p);
    }
  }
};

/// Marks the `counts[j]` likeliest of so many rows for each class j of the `candidates`.
template <class E>
void mark_anchors(const E& executor, AnchorCandidates candidates, Index rows,
                  VectorView<const Index> counts, MatrixView<float> marks) {
  // Ties are broken at random, since a file may be sorted by its labels.
  const Index first = candidates.first;
  const Index groups = candidates.end - first;
  std::vector<Random> generators;
  generators.reserve(static_cast<std::size_t>(groups));
  for (Index g = 0; g < groups; ++g)
    generators.push_back(random_for(Stream::anchor_ties, 0, first + g));
  const auto staged_ties = staged(executor, generators);
  const auto staged_counts = staged(executor, counts.slice(first, groups));
  const Random* ties = staged_ties.data();
  Index* wanted = staged_counts.data();

  const auto offset_memory = offsets_of(executor, rows, [=] CANDOR_KERNEL(Index n) {
    Index count = 0;
    candidates.each(n, [&](Index /*k*/, float /*p*/) { ++count; });
    return count;
  });
  const Index* offsets = offset_memory.data();
  auto memory = sort_items_for(executor, entry(executor, entries_of(offset_memory), rows));
  SortItem* items = memory.data();
  executor.for_each(
      rows,
      [=] CANDOR_KERNEL(Index n) {
        SortItem* next = items + offsets[n];
        candidates.each(n, [&](Index k, float p) {
          const std::uint64_t falling = ~std::bit_cast<std::uint32_t>(p + 0.0F);
          const auto tie = static_cast<std::uint32_t>(ties[k - first].after(n).bits());
          *next++ = SortItem::of(k - first, falling << 32U | tie, candidates.rows[n]);
        });
      },
      marks.columns());
  const auto start_memory = executor.template scratch<Index>(groups + 1);
  executor.sort(entries_of(memory), start_memory.vector(), {wanted, groups});
  const Index* starts = start_memory.data();
  executor.for_each_team(groups, rows / groups, [=] CANDOR_KERNEL(Index g, typename E::Team team) {
    team.each(wanted[g], [&](Index n) {
      const Index row = items[starts[g] + n].row;
      marks(row, candidates.columns.column_of(row, first + g)) = 1;
    });
  });
}

/// A table like the prior that is 1 where a row is among the top `share` of a class, and else 0.
template <class E>
Table<E> anchors_of(const E& executor, TableView<E> prior, const SharesOn<E>& given,
                    double share = anchor_share) {
  const Columns columns = given.columns(prior);
  const Index named = columns.named(prior);
  const Index rows = std::ssize(given.labelled());
  const std::uint8_t* labelled = given.labelled_flags();
  const std::vector<double> masses =
      named_sums(executor, prior.rows(), named, columns, [=] CANDOR_KERNEL(Index i) {
        return WeightedRow{local(prior.row(i)), labelled[i] != 0 ? 1.0F : 0.0F};
      });
  std::vector<Index> counts;
  std::vector<float> floors;
  for (std::size_t j = 0; j < masses.size(); ++j) {
    const double count = std::ceil(share * masses[j]);
    counts.push_back(static_cast<Index>(count));
    const double entries =
        columns.listed() ? given.shortlists().listings[j] : static_cast<double>(rows);
    // No other entry exceeds an anchor's, and they hold the mass that the anchors cannot.
    floors.push_back(static_cast<float>(0.99 * (masses[j] - count) / (entries + 1)));
  }
  const auto staged_floors = staged(executor, floors);
  Table<E> marks = zeros<float>(executor, prior.rows(), prior.columns());
  // So many classes at a time as take about 128 MB at worst.
  const Index at_once = divide_up(given.classes(), rows * named / (Index{1} << 22) + 1);
  for (Index first = 0; first < given.classes(); first += at_once) {
    mark_anchors(executor.local(),
                 {local(prior), columns, given.labelled().data(), staged_floors.data(), first,
                  std::min(first + at_once, given.classes())},
                 rows, counts, local(marks));
  }
  return marks;
}

}  // namespace candor::detail
