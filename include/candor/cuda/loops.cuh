#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "candor/core/search.hpp"
#include "candor/cuda/collectives.cuh"
#include "candor/cuda/context.cuh"

// Plain loops, each as one launch, and a sort.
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

/// `task(i, lane)` in every lane of a warp.
template <class Task>
void each_in_warp(const StreamContext& context, Index count, Task task) {
  if (count <= 0) return;
  constexpr int shift = std::countr_zero(unsigned{warp_size});
  launch(context.stream(), Grid::over(count * warp_size), [=] __device__() {
    stride_over(count, [&](Index i) { task(i, thread_in_block() % warp_size); }, shift);
  });
}

template <class T>
struct WriteTo {
  T* target;

  __device__ void operator()(T value) const { *target = value; }
};

/// One thread calls `finish` with the merger of `value(i)` over [0, count), whose order depends on
/// `count` alone.
template <class T, class Value, class Merge, class Finish>
void reduce_indices(StreamContext& context, Index count, T neutral, Value value, Merge merge,
                    Finish finish) {
  const Grid grid = Grid::over(count);
  const DeviceScratch<T> partial{context, grid.blocks};
  const GridFold<T> fold_grid{partial.data(), context.tickets()};
  launch(context.stream(), grid, [=] __device__() {
    T own = neutral;
    stride_over(count, [&](Index i) { own = merge(own, value(i)); });
    fold_grid(fold_block(own, merge), neutral, merge, finish);
  });
}

/// A stable merge sort by `T::operator<`. In each pass, an item finds its own place by a binary
/// search in the run that its own is merged with.
template <class T>
void sort_items(StreamContext& context, T* items, Index count) {
  const DeviceScratch<T> spare{context, count};
  T* from = items;
  T* to = spare.data();
  // A last pass may have nothing to merge, and only copies the items back.
  for (Index run = 1; run < count || from != items; run *= 2, std::swap(from, to)) {
    each_index(context, count, [=] __device__(Index i) {
      const Index first = i / (2 * run) * (2 * run);
      const T* middle = from + std::min(first + run, count);
      const T* end = from + std::min(first + 2 * run, count);
      const T item = from[i];
      const Index shift =
          from + i < middle
              ? partition_point(
                    end - middle, [&](Index n) { return middle[n] < item; })
              : partition_point(run, [&](Index n) { return !(item < middle[n - run]); }) - run;
      to[i + shift] = item;
    });
  }
}

}  // namespace candor::detail
