#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <tuple>

#include "candor/cpu/layouts.hpp"
#include "candor/cpu/row.hpp"

// What one thread does for each of the executor's primitives. A kernel is inlined here, and only
// here.
namespace candor::detail {

template <class Task>
CANDOR_NOINLINE void run_tasks(const Task& task, Index begin, Index end) {
  for (Index i = begin; i < end; ++i) task(i);
}

template <class T, class Value, class Merge>
CANDOR_NOINLINE CANDOR_FLATTEN T merge_values(const Value& value, Merge merge, T total, Index begin,
                                              Index end) {
  for (Index i = begin; i < end; ++i) total = merge(total, value(i));
  return total;
}

template <class Layout, class Kernel>
CANDOR_NOINLINE CANDOR_FLATTEN void run_rows(const Kernel& kernel, Index begin, Index end,
                                             Index classes,
                                             VectorView<typename Layout::Real> scratch) {
  Lookahead ahead;
  for (Index first = begin; first < end; first += Layout::rows) {
    kernel(CpuRow<Layout>{{first, std::min(Layout::rows, end - first)}, classes, scratch, ahead});
  }
}

/// Combines what `kernel` gives for each class over the rows [begin, end).
template <class Layout, class Kernel, class Combine, class T>
CANDOR_NOINLINE CANDOR_FLATTEN void reduce_rows(const Kernel& kernel, Index begin, Index end,
                                                double neutral, Combine combine,
                                                VectorView<typename Layout::Real> scratch,
                                                VectorView<T> output) {
  using Real = typename Layout::Real;
  Lookahead ahead;
  const auto row_at = [&](Index first) {
    return CpuRow<Layout>{
        {first, std::min(Layout::rows, end - first)}, output.size(), scratch, ahead};
  };
  const auto totals = row_at(begin).map([&](const auto& /*j*/) { return Real{neutral}; });
  for (Index first = begin; first < end; first += Layout::rows) {
    auto row = row_at(first);
    row.array();  // The first array is the totals.
    const auto inside = Layout::row_numbers() < std::min(Layout::rows, end - first);
    kernel(row, [&](const auto& value) {
      row.each([&](const auto& j) {
        totals[j] = combine(totals[j], select(inside, value(j), neutral));
      });
    });
  }
  Layout::store_folded(output, totals.slots, combine);
}

template <class S, class U, class Test>
CANDOR_NOINLINE CANDOR_FLATTEN bool all_pass(VectorView<const U> values, Test test) {
  const Index size = values.size();
  auto passed = test(Lanes<S>{static_cast<typename S::Scalar>(values[0])});
  if (values.stride() == 1 && size >= S::width) {
    for (Index j = 0; j < size; j += S::width) {
      passed = passed && test(S::load(values.data() + std::min(j, size - S::width)));
    }
  } else {
    for (Index j = 0; j < size; j += S::width) {
      passed = passed &&
               test(S::generate([&](Index lane) { return values[std::min(j + lane, size - 1)]; }));
    }
  }
  return S::all(passed);
}

/// The totals of `terms(entry...)`, which is a `std::array` of lanes, over `count` entries of each
/// array.
template <class S, class Terms, class... U>
CANDOR_NOINLINE CANDOR_FLATTEN auto sum_terms(const Terms& terms, Index count,
                                              const U*... entries) {
  using Sums = decltype(terms(S::load(entries)...));
  constexpr std::size_t size = std::tuple_size_v<Sums>;
  Sums sums;
  sums.fill(0);
  for (Index j = 0; j < count; j += S::width) {
    const Index left = count - j;
    const Sums next =
        terms((left >= S::width ? S::load(entries + j) : S::load_first(entries + j, left))...);
    unrolled<size>([&](auto s) { sums[s] += select(S::lane_numbers() < left, next[s], 0); });
  }
  std::array<double, size> totals{};
  unrolled<size>([&](auto s) { totals[s] = S::first(S::fold(sums[s], std::plus<>{})); });
  return totals;
}

}  // namespace candor::detail
