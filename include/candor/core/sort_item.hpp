#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "candor/core/arrays.hpp"

namespace candor::detail {

/// What an executor sorts: by group, then by key, then by row. There is one such type, so that a
/// device's sort is compiled once.
///
/// `sort(items, starts)` orders them all, and writes where each group begins and the last one ends.
/// `sort(items, starts, counts)` need only put each group's least items first, so many as its
/// count, which it lowers to the number that there are.
struct SortItem {
  std::uint64_t key;
  std::int32_t group;
  std::int32_t row;

  static constexpr SortItem of(Index group, std::uint64_t key, Index row) {
    return {key, static_cast<std::int32_t>(group), static_cast<std::int32_t>(row)};
  }

  [[nodiscard]] constexpr bool precedes_in_group(const SortItem& other) const {
    return key != other.key ? key < other.key : row < other.row;
  }
};

/// A key that rises with `x`, which is not NaN.
constexpr std::uint64_t rising_key(double x) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
  const auto bits = std::bit_cast<std::uint64_t>(x + 0.0);
  return (bits & sign) != 0 ? ~bits : bits | sign;
}

/// The way back, for a number that is not negative.
constexpr double number_of(std::uint64_t key) { return std::bit_cast<double>(key << 1U >> 1U); }

template <class E>
VectorIn<SpaceOf<E>, SortItem> sort_items_for(const E& executor, Index count) {
  checked("sort", "the number of rows or candidates", count,
          {'[', 0, std::numeric_limits<std::int32_t>::max(), ']'});
  return vector_for<SortItem>(executor, count);
}

}  // namespace candor::detail
