#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "candor/core/arrays.hpp"
#include "candor/core/scratch.hpp"
#include "candor/core/team.hpp"

// Sums and searches over an executor's primitives. Each waits for its outcome, and the order of its
// sums depends on the shape alone.
namespace candor::detail {

struct AddEach {
  template <std::size_t N>
  constexpr std::array<double, N> operator()(std::array<double, N> a,
                                             const std::array<double, N>& b) const {
    for (std::size_t n = 0; n < N; ++n) a[n] += b[n];
    return a;
  }
};

/// The lowest i in [0, count) for which `holds(i)`, or -1.
template <class E, class Holds>
Index find_first(const E& executor, Index count, Holds holds, Index cost = 1) {
  const Index first = executor.reduce(count, cost, count, Smaller{},
                                      [=] CANDOR_KERNEL(Index i) { return holds(i) ? i : count; });
  return first < count ? first : -1;
}

/// Where each of `count` runs of `size(i)` entries begins, and the last one ends.
template <class E, class Size>
VectorIn<SpaceOf<E>, Index> offsets_of(const E& executor, Index count, Size size) {
  auto memory = vector_for<Index>(executor, count + 1);
  const auto offsets = entries_of(memory);
  executor.for_each(count + 1,
                    [=] CANDOR_KERNEL(Index i) { offsets[i] = i < count ? size(i) : 0; });
  executor.scan(offsets);
  return memory;
}

/// A row of sums in double for each group of entries.
template <class E>
class GroupSums {
 public:
  /// A large group is shared out among teams, if each `add` has about so many `entries`.
  GroupSums(const E& executor, Index groups, Index columns, Index entries)
      : executor_{&executor},
        groups_{groups},
        parts_{std::max<Index>(std::min<Index>(entries / 128, 2048) / groups, 1)},
        cost_{columns * divide_up(entries, groups * parts_)},
        partial_{zeros<double>(executor, groups * parts_, columns)} {}

  /// Calls `add_entry(n, team, sums)` for each n from `starts[g]` up to `starts[g + 1]`, with the
  /// sums of the group g.
  template <class AddEntry>
  void add(const Index* starts, AddEntry add_entry) {
    const auto partial = partial_.view();
    const Index parts = parts_;
    executor_->for_each_team(
        partial.rows(), cost_, [=] CANDOR_KERNEL(Index task, typename E::Team team) {
          const Index first = starts[task / parts];
          const Index size = starts[task / parts + 1] - first;
          const Index part = task % parts;
          double* const sums = partial.row(task).data();
          for (Index n = size * part / parts, end = size * (part + 1) / parts; n < end; ++n) {
            add_entry(first + n, team, sums);
          }
        });
  }

  [[nodiscard]] Matrix<double> totals() && {
    if (parts_ == 1) return in_space<Host>(*executor_, std::move(partial_));
    auto memory = zeros<double>(*executor_, groups_, partial_.columns());
    const auto sums = memory.view();
    const auto partial = partial_.view();
    const Index parts = parts_;
    executor_->for_each_team(
        groups_, parts * sums.columns(), [=] CANDOR_KERNEL(Index g, typename E::Team team) {
          for (Index n = g * parts; n < (g + 1) * parts; ++n) {
            team.each(sums.columns(), [&](Index j) { sums(g, j) += partial(n, j); });
          }
        });
    return in_space<Host>(*executor_, std::move(memory));
  }

 private:
  const E* executor_;
  Index groups_;
  Index parts_;
  Index cost_;
  Matrix<double, SpaceOf<E>> partial_;
};

/// The sum of `value(i, j)` down each column.
template <class E, class Value>
std::vector<double> column_sums(const E& executor, Index rows, Index columns, Value value) {
  const auto starts = staged(executor, std::array<Index, 2>{0, rows});
  GroupSums<E> sums{executor, 1, columns, rows};
  sums.add(starts.data(), [=] CANDOR_KERNEL(Index i, typename E::Team team, double* totals) {
    team.each(columns, [&](Index j) { totals[j] += static_cast<double>(value(i, j)); });
  });
  const Matrix<double> totals = std::move(sums).totals();
  return {totals.data(), totals.data() + columns};
}

}  // namespace candor::detail
