#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "candor/core/random.hpp"
#include "candor/cpu/neighbours/tile.hpp"

namespace candor::detail {

/// Sorts `ids` by which of a few random ones among them is nearest, and returns the parts.
template <class E, class S>
std::vector<std::span<RowId>> split_by_pivots(const E& executor, const RoundedPoints<S>& points,
                                              std::span<RowId> ids, Index count, Random random) {
  std::vector<RowId> pivots(static_cast<std::size_t>(count));
  for (RowId& pivot : pivots) pivot = VectorView{ids}[random.below(std::ssize(ids))];
  std::vector<std::uint8_t> nearest(ids.size());
  for_each_run(executor, std::ssize(ids), 256, [&](Index first, Index size) {
    Tile<S> tile{points};
    tile.across(run_of(ids, first, size), pivots);
    for (Index i = 0; i < size; ++i) {
      VectorView{nearest}[first + i] = static_cast<std::uint8_t>(tile.nearest_candidate(i));
    }
  });

  std::vector<std::size_t> ends(pivots.size());
  for (const std::uint8_t pivot : nearest) ++ends[pivot];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
  const std::vector<RowId> unsorted{ids.begin(), ids.end()};
  for (std::size_t i = 0; i < ids.size(); ++i) ids[ends[nearest[i]]++] = unsorted[i];

  std::vector<std::span<RowId>> parts;
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    // Identical rows all choose one pivot, as most do for the inner product. They are parted at
    // random.
    std::size_t cut = begin;
    if (8 * (end - begin) > 7 * ids.size()) {
      random.shuffle(ids.subspan(begin, end - begin));
      cut = (begin + end) / 2;
      parts.push_back(ids.subspan(begin, cut - begin));
    }
    if (end > cut) parts.push_back(ids.subspan(cut, end - cut));
    begin = end;
  }
  return parts;
}

/// Splits `ids` at random into cells of at most `most` rows that lie near each other, and calls
/// `visit(cell)` for each, in parallel.
template <class E, class S, class Visit>
void for_each_cell(const E& executor, const RoundedPoints<S>& points, std::span<RowId> ids,
                   Index most, std::uint64_t seed, const Visit& visit) {
  constexpr Index max_pivots = 64;
  if (std::ssize(ids) <= most) return visit(ids);
  const Index pivots = std::min(max_pivots, divide_up(3 * std::ssize(ids), most));
  const auto parts = split_by_pivots(executor, points, ids, pivots, Random{seed});
  const auto split_further = [&](Index part) {
    for_each_cell(executor, points, VectorView{parts}[part], most, Random{seed, part + 1}.bits(),
                  visit);
  };
  executor.for_each(std::ssize(parts), split_further, heavy_task);
}

}  // namespace candor::detail
