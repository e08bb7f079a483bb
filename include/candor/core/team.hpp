#pragma once

#include <algorithm>
#include <cstdint>

#include "candor/core/view.hpp"

namespace candor::detail {

/// The threads that share a task of `for_each_team`: here one, and on a device a warp. All of them
/// make the same calls, and each has a `lane` below `size`.
struct OneThread {
  static constexpr int size = 1;

  static constexpr int lane() { return 0; }
  static constexpr bool leads() { return true; }

  /// Calls `visit(j)` for this thread's share of [0, count), which is the same in each such loop.
  template <class Visit>
  CANDOR_HOST_DEVICE static void each(Index count, Visit visit) {
    for (Index j = 0; j < count; ++j) visit(j);
  }

  template <class T>
  static constexpr void fill(T* target, Index count, T value) {
    std::fill_n(target, count, value);
  }

  template <class T>
  static constexpr void copy(const T* source, Index count, T* target) {
    std::copy_n(source, count, target);
  }

  /// After it, each thread sees what the others have written.
  static constexpr void sync() {}

  /// That lane's value.
  template <class T>
  static constexpr T from(int /*lane*/, T value) {
    return value;
  }

  /// The lowest lane whose flag is set, or -1.
  static constexpr int first(bool flag) { return flag ? 0 : -1; }

  template <class T, class Merge>
  static constexpr T fold(T value, Merge /*merge*/) {
    return value;
  }

  /// The sum of the lower lanes' values.
  static constexpr double sum_before(double /*value*/) { return 0; }

  /// Within `scatter`, adds 1 for the whole team to a count that other teams may share.
  static constexpr void increment(std::uint32_t& count) { ++count; }
};

struct Add {
  template <class T>
  constexpr T operator()(T a, T b) const {
    return a + b;
  }
};

struct Larger {
  template <class T>
  constexpr T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};

struct Smaller {
  template <class T>
  constexpr T operator()(T a, T b) const {
    return b < a ? b : a;
  }
};

/// Calls `visit(i, entry)` for each entry, in a loop that the compiler can turn into SIMD.
template <class T, class Visit, class Team = OneThread>
CANDOR_HOST_DEVICE void each_entry(VectorView<T> values, Visit visit, Team team = {}) {
  if (values.stride() == 1) {
    team.each(values.size(), [&](Index i) { visit(i, values.data()[i]); });
  } else {
    team.each(values.size(), [&](Index i) { visit(i, values[i]); });
  }
}

/// The place of a row's largest entry; of equals, the lowest.
template <class T, class Team = OneThread>
CANDOR_HOST_DEVICE Index top_class(VectorView<T> row, Team team = {}) {
  Index top = 0;
  auto most = row[0];
  team.each(row.size(), [&](Index j) {
    top = row[j] > most ? j : top;
    most = row[j] > most ? row[j] : most;
  });
  const bool beaten = most < team.fold(most, Larger{});
  return team.fold(beaten ? row.size() : top, Smaller{});
}

}  // namespace candor::detail
