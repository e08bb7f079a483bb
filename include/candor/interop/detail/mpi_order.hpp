#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "candor/core/search.hpp"
#include "candor/core/sort_item.hpp"
#include "candor/interop/detail/mpi_ranks.hpp"

namespace candor::detail {

/// Lowers each group's count to the number of its least items, over all ranks, that are among this
/// rank's sorted `items`. No rank sees another's: the key of the last item within the count is
/// found bit by bit, and of those that tie with it the lower ranks come first.
inline void share_counts(Ranks& ranks, VectorView<const SortItem> items,
                         VectorView<const Index> starts, VectorView<Index> counts) {
  const auto groups = static_cast<std::size_t>(counts.size());
  std::vector<std::uint64_t> last(groups);
  const auto count_if = [&](auto holds) {
    std::vector<Index> found(groups);
    for (Index g = 0; g < counts.size(); ++g) {
      VectorView{found}[g] = partition_point(starts[g + 1] - starts[g], [&](Index n) {
        return holds(items[starts[g] + n].key, VectorView{last}[g]);
      });
    }
    return found;
  };
  for (std::uint64_t bit = std::uint64_t{1} << 63U; bit > 0; bit /= 2) {
    std::vector<Index> below = count_if([&](auto key, auto limit) { return key < limit + bit; });
    ranks.sum(VectorView{below});
    for (Index g = 0; g < counts.size(); ++g)
      VectorView{last}[g] += VectorView{below}[g] < counts[g] ? bit : 0;
  }
  const std::vector<Index> below = count_if(std::less{});
  std::vector<Index> ties = count_if(std::less_equal{});
  for (std::size_t g = 0; g < groups; ++g) ties[g] -= below[g];
  std::vector<Index> taken = below;
  ranks.sum(VectorView{taken});
  const auto all_ties = ranks.gather(std::span<const Index>{ties});
  for (std::size_t g = 0; g < groups; ++g) {
    for (int r = 0; r < ranks.rank(); ++r) taken[g] += VectorView{all_ties}[r][g];
    Index& count = counts[static_cast<Index>(g)];
    count = below[g] + std::clamp<Index>(count - taken[g], 0, ties[g]);
  }
}

}  // namespace candor::detail
