#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/view.hpp"

namespace candor::detail {

using RowId = std::int32_t;

inline std::span<const RowId> run_of(std::span<const RowId> ids, Index first, Index count) {
  return ids.subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(count));
}

/// The groups of identical rows. No bound can rule out a tie, so a search that compared each of a
/// collapsed network's rows would check every pair; it compares the first of each group instead.
class DuplicateRows {
 public:
  static constexpr RowId none = -1;

  /// `rows` are contiguous.
  template <class E>
  DuplicateRows(const E& executor, MatrixView<const float> rows)
      : next_(static_cast<std::size_t>(rows.rows()), none) {
    const auto bytes = [&](Index i) {
      return std::string_view{reinterpret_cast<const char*>(&rows(i, 0)),
                              static_cast<std::size_t>(rows.columns()) * sizeof(float)};
    };
    std::vector<std::pair<std::size_t, RowId>> keys(next_.size());
    executor.for_each(
        rows.rows(),
        [&](Index i) {
          VectorView{keys}[i] = {std::hash<std::string_view>{}(bytes(i)), static_cast<RowId>(i)};
        },
        rows.columns());
    std::sort(keys.begin(), keys.end(), [&](const auto& a, const auto& b) {
      if (a.first != b.first) return a.first < b.first;
      const int order = bytes(a.second).compare(bytes(b.second));
      return order != 0 ? order < 0 : a.second < b.second;
    });
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const auto [hash, id] = keys[at];
      if (at > 0 && keys[at - 1].first == hash && bytes(keys[at - 1].second) == bytes(id)) {
        VectorView{next_}[keys[at - 1].second] = id;
      } else {
        firsts_.push_back(id);
      }
    }
    std::sort(firsts_.begin(), firsts_.end());
  }

  /// The lowest id of each group, in rising order.
  [[nodiscard]] const std::vector<RowId>& firsts() const { return firsts_; }

  /// The next higher id in the same group, or `none`.
  [[nodiscard]] RowId next(RowId id) const { return VectorView{next_}[id]; }

 private:
  std::vector<RowId> next_;
  std::vector<RowId> firsts_;
};

}  // namespace candor::detail
