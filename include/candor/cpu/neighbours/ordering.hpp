#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "candor/cpu/dense.hpp"
#include "candor/cpu/neighbours/duplicate_rows.hpp"

namespace candor::detail {

struct Ranked {
  float along;
  RowId row;

  friend bool operator<(Ranked a, Ranked b) {
    return a.along != b.along ? a.along < b.along : a.row < b.row;
  }
};

/// Sets each item's place along the direction in which the items' keys vary most.
template <class S>
void rank_along_main_axis(const Rows<S>& keys, std::span<Ranked> items) {
  const Index registers = keys.registers();
  const std::size_t step = 1 + items.size() / 128;
  const auto each_sampled = [&](auto visit) {
    for (std::size_t at = 0; at < items.size(); at += step) visit(keys[items[at].row]);
  };
  Rows<S> work{4, keys.columns()};
  work.fill(0);
  Lanes<S>* mean = work[0];
  Lanes<S>* offset = work[1];
  Lanes<S>* axis = work[2];
  Lanes<S>* next = work[3];
  const std::size_t sampled = (items.size() + step - 1) / step;
  const float share = 1 / static_cast<float>(sampled);
  each_sampled([&](const Lanes<S>* key) { add_scaled(mean, share, key, registers); });
  std::transform(keys[items[0].row], keys[items[0].row] + registers, mean, axis, std::minus<>{});
  // Power iteration with signs in place of projections, which cannot overflow.
  for (int round = 0; round < 4; ++round) {
    std::fill_n(next, registers, Lanes<S>{0});
    each_sampled([&](const Lanes<S>* key) {
      std::transform(key, key + registers, mean, offset, std::minus<>{});
      add_scaled(next, dot(offset, axis, registers) < 0 ? -share : share, offset, registers);
    });
    std::swap(axis, next);
  }
  for (Ranked& item : items) item.along = dot(keys[item.row], axis, registers);
}

/// The numbers of the rows of `keys` in an order that keeps near rows together: halved again and
/// again along their main axis, down to the height of a tile. It affects speed alone.
template <class E, class S>
std::vector<RowId> spatial_order(const E& executor, const Rows<S>& keys) {
  constexpr std::size_t leaf = 4;
  std::vector<Ranked> items;
  items.reserve(static_cast<std::size_t>(keys.rows()));
  for (RowId row = 0; row < keys.rows(); ++row) items.push_back({0, row});
  const auto half_of = [](std::size_t size) {
    const std::size_t unit = size > 16 ? 16 : leaf;
    return (size / unit + 1) / 2 * unit;
  };
  std::vector<std::span<Ranked>> parts;
  const auto keep = [](auto& list, std::span<Ranked> part) {
    if (part.size() > leaf) list.push_back(part);
  };
  for (keep(parts, items); !parts.empty();) {
    executor.for_each(
        std::ssize(parts),
        [&](Index at) {
          const std::span<Ranked> part = VectorView{parts}[at];
          rank_along_main_axis(keys, part);
          std::nth_element(part.begin(), part.begin() + static_cast<Index>(half_of(part.size())),
                           part.end());
        },
        std::ssize(parts[0]) * keys.columns());
    std::vector<std::span<Ranked>> halves;
    for (const std::span<Ranked> part : parts) {
      keep(halves, part.first(half_of(part.size())));
      keep(halves, part.subspan(half_of(part.size())));
    }
    parts = std::move(halves);
  }
  std::vector<RowId> order(items.size());
  std::transform(items.begin(), items.end(), order.begin(), [](Ranked item) { return item.row; });
  return order;
}

}  // namespace candor::detail
