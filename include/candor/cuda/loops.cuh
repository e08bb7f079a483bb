#pragma once

#include <algorithm>
#include <bit>
#include <limits>

#include "candor/cuda/context.cuh"
#include "candor/cuda/warp.cuh"

// Plain loops, as launches.
namespace candor::detail {

template <class Task>
void each_index(const StreamContext& context, Index count, Task task) {
  if (count <= 0) return;
  launch(context.stream(), Grid::over(count), [=] __device__() { stride_over(count, task); });
}

/// `task(i, j)`, with adjacent threads on adjacent columns.
template <class Task>
void each_cell(const StreamContext& context, Shape shape, Task task) {
  if (shape.rows <= 0 || shape.columns <= 0) return;
  const auto width =
      std::bit_ceil(static_cast<unsigned>(std::min(shape.columns, Index{max_threads})));
  const int shift = std::countr_zero(width);
  launch(context.stream(), Grid::over(shape.rows << shift), [=] __device__() {
    const auto visit = [&](Index i) {
      for (Index j = threadIdx.x % width; j < shape.columns; j += width) task(i, j);
    };
    stride_over(shape.rows, visit, shift);
  });
}

/// `task(i, warp)` in every lane of a warp.
template <class Task>
void each_in_warp(const StreamContext& context, Index count, Task task) {
  if (count <= 0) return;
  constexpr int shift = std::countr_zero(unsigned{warp_size});
  launch(context.stream(), Grid::over(count * warp_size),
         [=] __device__() { stride_over(count, [&](Index i) { task(i, Warp{}); }, shift); });
}

/// Writes the merger of `value(i)` over [0, count), whose order depends on `count` alone.
template <class T, class Value, class Merge>
void reduce_indices(StreamContext& context, Index count, T neutral, Value value, Merge merge,
                    T* result) {
  const Grid grid = Grid::over(count);
  const Scratch<T, Device> partial{context.workspace(), grid.blocks};
  const GridFold<T> fold_grid{partial.data(), context.ticket()};
  launch(context.stream(), grid, [=] __device__() {
    T own = neutral;
    stride_over(count, [&](Index i) { own = merge(own, value(i)); });
    fold_grid.template fold<max_threads>(fold_block<max_threads>(own, merge), neutral, merge,
                                         [&](T total) { *result = total; });
  });
}

/// `claims` has a 0 for each sample, before and after. In one launch the sound rows bid for their
/// samples, and in the next the last of each writes.
template <class Ids, class Sound, class Write>
void scatter_last_rows(const StreamContext& context, Ids ids, int* claims, Sound sound,
                       Write write) {
  checked("update", "the number of rows", ids.size(),
          {'[', 0, std::numeric_limits<int>::max(), ')'});
  each_in_warp(context, ids.size(), [=] __device__(Index row, Warp warp) {
    const Index id = ids[row];
    if (id >= 0 && sound(row, id, warp) && Warp::leads())
      atomicMax(claims + id, static_cast<int>(row + 1));
  });
  each_in_warp(context, ids.size(), [=] __device__(Index row, Warp warp) {
    const Index id = ids[row];
    const auto claim = static_cast<int>(row + 1);
    if (Warp::first(id >= 0 && Warp::leads() && atomicCAS(claims + id, claim, 0) == claim) == 0)
      write(row, id, warp);
  });
}

}  // namespace candor::detail
