#pragma once

#include <algorithm>
#include <vector>

#include "candor/core/sort_item.hpp"
#include "candor/cpu/memory.hpp"

// The two steps of the CPU's `sort`.
namespace candor::detail {

/// A counting sort.
inline void sort_by_group(VectorView<SortItem> items, VectorView<Index> starts) {
  for (Index g = 0; g < starts.size(); ++g) starts[g] = 0;
  bool sorted = true;
  for (Index n = 0, end = 0; n < items.size(); n = end) {
    const Index group = items[n].group;
    while (end < items.size() && items[end].group == group) ++end;
    starts[group + 1] += end - n;
    sorted = sorted && (n == 0 || items[n - 1].group < group);
  }
  for (Index g = 1; g < starts.size(); ++g) starts[g] += starts[g - 1];
  if (sorted) return;
  std::vector<Index> next(starts.data(), starts.data() + starts.size());
  for (const SortItem& item : LargeVector<SortItem>(items.data(), items.data() + items.size())) {
    items[VectorView{next}[item.group]++] = item;
  }
}

/// Sorts one group or, given a `count`, puts so many of its least items first.
inline void order_group(VectorView<SortItem> items, Index* count) {
  const auto precedes = [](const SortItem& a, const SortItem& b) { return a.precedes_in_group(b); };
  SortItem* const end = items.data() + items.size();
  if (count == nullptr) {
    std::sort(items.data(), end, precedes);
  } else if (*count = std::min(*count, items.size()); *count > 0) {
    std::nth_element(items.data(), items.data() + *count, end, precedes);
  }
}

}  // namespace candor::detail
