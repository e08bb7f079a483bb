#pragma once

#include "candor/core/view.hpp"

namespace candor {

/// A range of consecutive rows of a data set, such as those that one MPI rank holds.
struct Shard {
  Index first = 0;
  Index count = 0;

  [[nodiscard]] constexpr bool contains(Index row) const {
    return row >= first && row < first + count;
  }

  friend bool operator==(const Shard&, const Shard&) = default;
};

namespace detail {

/// The collectives of an executor that has no other processes to take into account. `Mpi` replaces
/// each of them.
struct OneRank {
  static constexpr bool spans_ranks = false;

  static constexpr Shard own_rows(Index samples) { return {0, samples}; }

  /// Returns `work()`. If that throws on any rank, it throws on all.
  static auto together(auto work) { return work(); }

  /// The same for work that the ranks do at their own pace: the others throw in their next
  /// collective call.
  static auto deferring_errors(auto work) { return work(); }

  static void sum_over_ranks(const auto& /*values*/) {}
  static void max_over_ranks(const auto& /*values*/) {}

  /// Every rank's entries, in the order of the ranks.
  static auto join_over_ranks(auto own) { return own; }

  /// Each rank has a copy of a method. These two keep the copies alike.
  static void track_changes(const auto& /*method*/) {}
  static void share_changes(const auto& /*method*/) {}
};

}  // namespace detail
}  // namespace candor
