#pragma once

#include <algorithm>
#include <cstddef>

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "candor/core/search.hpp"
#include "candor/core/sort_item.hpp"
#include "candor/cuda/loops.cuh"

// The library's only use of CUB.
namespace candor::detail {

/// `call(memory, bytes)` runs twice: first it says how much memory it needs.
template <class Call>
void with_cub_memory(StreamContext& context, const char* name, Call call) {
  std::size_t bytes = 0;
  check_cuda(name, call(nullptr, bytes));
  const Scratch<std::byte, Device> memory{context.workspace(), static_cast<Index>(bytes)};
  check_cuda(name, call(memory.data(), bytes));
}

struct ByGroup {
  __device__ bool operator()(const SortItem& a, const SortItem& b) const {
    return a.group != b.group ? a.group < b.group : a.precedes_in_group(b);
  }
};

/// It sorts all items, whatever the `counts`.
template <class Item>
void sort_items(StreamContext& context, VectorView<Item> items, VectorView<Index> starts,
                VectorView<Index> counts) {
  with_cub_memory(context, "cub::DeviceMergeSort", [&](void* memory, std::size_t& bytes) {
    return cub::DeviceMergeSort::SortKeys(
        memory, bytes, items.data(), static_cast<int>(items.size()), ByGroup{}, context.stream());
  });
  each_index(context, starts.size(), [=] __device__(Index g) {
    const auto start_of = [&](Index group) {
      return partition_point(items.size(), [&](Index n) { return items[n].group < group; });
    };
    starts[g] = start_of(g);
    if (g < counts.size()) counts[g] = std::min(counts[g], start_of(g + 1) - starts[g]);
  });
}

/// For whole numbers, since CUB's order of addition may change from run to run.
template <class Whole>
void scan_entries(StreamContext& context, VectorView<Whole> values) {
  with_cub_memory(context, "cub::DeviceScan", [&](void* memory, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(memory, bytes, values.data(), values.data(), values.size(),
                                         context.stream());
  });
}

}  // namespace candor::detail
