#pragma once

#include <span>
#include <vector>

#include "candor/core/view.hpp"

// Where a policy has to take other processes into account. On any executor but `Mpi` there are
// none, and these functions do nothing.
namespace candor {

/// Adjacent rows of a data set.
struct Shard {
  Index first = 0;
  Index count = 0;

  [[nodiscard]] constexpr bool contains(Index row) const {
    return row >= first && row < first + count;
  }

  friend bool operator==(const Shard&, const Shard&) = default;
};

namespace detail {

template <class E>
concept AcrossRanks = requires(const E& executor) { executor.ranks(); };

/// Returns `work()`. If that throws on any rank, it throws on all.
template <class E, class Work>
decltype(auto) together([[maybe_unused]] const E& executor, Work work) {
  if constexpr (AcrossRanks<E>) {
    return executor.together(work);
  } else {
    return work();
  }
}

/// The same for work that the ranks do at their own pace. They learn of a failure when they next
/// meet.
template <class E, class Work>
decltype(auto) alone([[maybe_unused]] const E& executor, Work work) {
  if constexpr (AcrossRanks<E>) {
    return executor.ranks().alone(work);
  } else {
    return work();
  }
}

template <class E>
Shard own_rows([[maybe_unused]] const E& executor, Index samples) {
  if constexpr (AcrossRanks<E>) {
    return executor.own_rows(samples);
  } else {
    return {0, samples};
  }
}

template <class E, class Values>
void sum_over_ranks([[maybe_unused]] const E& executor, [[maybe_unused]] Values&& values) {
  if constexpr (AcrossRanks<E>) executor.ranks().sum(VectorView(values));
}

template <class E, class Values>
void max_over_ranks([[maybe_unused]] const E& executor, [[maybe_unused]] Values&& values) {
  if constexpr (AcrossRanks<E>) executor.ranks().max(VectorView(values));
}

template <class E, class Values>
void min_over_ranks([[maybe_unused]] const E& executor, [[maybe_unused]] Values&& values) {
  if constexpr (AcrossRanks<E>) executor.ranks().min(VectorView(values));
}

/// Every rank's entries, in the order of the ranks.
template <class E, class T>
std::vector<T> join_over_ranks([[maybe_unused]] const E& executor, std::vector<T> own) {
  if constexpr (AcrossRanks<E>) {
    return executor.ranks().join(std::span<const T>{own});
  } else {
    return own;
  }
}

/// A `FeatureIndex` that did not know of the other ranks would quietly search one shard alone.
template <class I, class E>
constexpr void check_index_spans() {
  static_assert(
      !AcrossRanks<E> || requires { requires I::spans_ranks; },
      "candor: across ranks the index must be an ExactIndex, an AutoIndex, or your own "
      "with `static constexpr bool spans_ranks = true`");
}

}  // namespace detail
}  // namespace candor
