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

/// Marks the `counts[j]` likeliest of the `rows` for each class j from `first` on.
template <class E, class Space = SpaceOf<E>>
void mark_anchors(const E& executor, TableView<E> prior, VectorView<const Index, Space> rows,
                  Index first, VectorView<const Index> counts, VectorView<SortItem, Space> items,
                  MatrixView<float, Space> marks) {
  // Ties are broken at random, since a file may be sorted by its labels.
  std::vector<Random> generators;
  generators.reserve(static_cast<std::size_t>(counts.size()));
  for (Index g = 0; g < counts.size(); ++g)
    generators.push_back(random_for(Stream::anchor_ties, 0, first + g));
  const auto staged_ties = staged(executor, generators);
  const auto staged_counts = staged(executor, counts);
  const Random* ties = staged_ties.data();
  Index* wanted = staged_counts.data();
  const Index groups = counts.size();
  executor.for_each(
      rows.size(),
      [=] CANDOR_KERNEL(Index n) {
        for (Index g = 0; g < groups; ++g) {
          const std::uint64_t falling =
              ~std::bit_cast<std::uint32_t>(prior(rows[n], first + g) + 0.0F);
          const auto tie = static_cast<std::uint32_t>(ties[g].after(n).bits());
          items[g * rows.size() + n] = SortItem::of(g, falling << 32U | tie, rows[n]);
        }
      },
      8 * groups);
  const auto starts = executor.template scratch<Index>(groups + 1);
  executor.sort(items.slice(0, groups * rows.size()), starts.vector(), {wanted, groups});
  executor.for_each_team(groups, 1, [=] CANDOR_KERNEL(Index g, typename E::Team team) {
    team.each(wanted[g], [&](Index n) { marks(items[g * rows.size() + n].row, first + g) = 1; });
  });
}

/// An N x K table that is 1 where a row is among the top `share` of a class, and else 0.
template <class E>
Table<E> anchors_of(const E& executor, TableView<E> prior, const SharesOn<E>& given,
                    double share = anchor_share) {
  const auto rows = input_vector(given.labelled());
  const Index classes = prior.columns();
  std::vector<Index> counts;
  counts.reserve(static_cast<std::size_t>(classes));
  for (const double mass :
       column_sums(executor, rows.size(), classes,
                   [=] CANDOR_KERNEL(Index n, Index j) { return prior(rows[n], j); })) {
    counts.push_back(static_cast<Index>(std::ceil(share * mass)));
  }
  // So many classes at a time as keep the executor busy, within 256 MB.
  const Index at_once =
      std::min({classes, executor.concurrency(), divide_up(Index{1} << 24, rows.size() + 1)});
  auto items = sort_items_for(executor, at_once * rows.size());
  Table<E> marks = zeros<float>(executor, prior.rows(), classes);
  for (Index first = 0; first < classes; first += at_once) {
    mark_anchors(executor.local(), prior, rows, first,
                 input_vector(counts).slice(first, std::min(at_once, classes - first)),
                 entries_of(items), marks.view());
  }
  return marks;
}

}  // namespace candor::detail
