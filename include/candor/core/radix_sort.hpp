#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "candor/core/sort_item.hpp"

namespace candor::detail {

/// The numbers in [0, count) by falling `value(i)`, which is not NaN, and equals in their own
/// order.
///
/// A radix sort orders them by the values' leading bits, and a comparison sort the few that tie.
template <class Value>
std::vector<Index> falling_order(Index count, Value value) {
  constexpr std::size_t digits = 3;
  const auto size = static_cast<std::size_t>(count);
  constexpr unsigned bits = 11;
  constexpr unsigned row_bits = 64 - digits * bits;
  constexpr std::uint64_t row_mask = (std::uint64_t{1} << row_bits) - 1;
  checked("sort", "the number of rows", count, {'[', 0, row_mask, ']'});
  const auto digit = [](std::uint64_t key, std::size_t place) {
    return (key >> (row_bits + place * bits)) % (1U << bits);
  };
  std::vector<std::uint64_t> keys;
  std::vector<std::uint64_t> spare;
  resize(keys, count);
  resize(spare, count);
  std::vector<std::array<std::size_t, 1U << bits>> starts(digits);
  for (std::size_t i = 0; i < size; ++i) {
    keys[i] = (~rising_key(value(static_cast<Index>(i))) & ~row_mask) | i;
    for (std::size_t place = 0; place < digits; ++place) ++starts[place].at(digit(keys[i], place));
  }
  for (std::size_t place = 0; auto& next : starts) {
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const std::uint64_t key : keys) spare[next.at(digit(key, place))++] = key;
    keys.swap(spare);
    ++place;
  }
  std::vector<Index> order;
  resize(order, count);
  for (std::size_t first = 0, end = 0; first < size; first = end) {
    for (; end < size && keys[end] >> row_bits == keys[first] >> row_bits; ++end)
      order[end] = static_cast<Index>(keys[end] & row_mask);
    if (end - first == 1) continue;
    std::ranges::sort(order.data() + first, order.data() + end, {},
                      [&](Index i) { return std::pair{-value(i), i}; });
  }
  return order;
}

}  // namespace candor::detail
