#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "candor/core/checks.hpp"
#include "candor/core/random.hpp"

namespace candor {
namespace detail {

/// Sets of rows that can be merged. Each is named by its lowest row.
class DisjointSets {
 public:
  explicit DisjointSets(Index rows) : parents_(static_cast<std::size_t>(rows)) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void merge(Index a, Index b) {
    const auto [low, high] = std::minmax({find(a), find(b)});
    VectorView{parents_}[high] = low;
  }

  /// The name of each row's set.
  [[nodiscard]] std::vector<Index> names() && {
    for (Index& parent : parents_) parent = VectorView{parents_}[parent];
    return std::move(parents_);
  }

 private:
  Index find(Index row) {
    const VectorView parent{parents_};
    while (parent[row] != row) row = parent[row] = parent[parent[row]];
    return row;
  }

  std::vector<Index> parents_;
};

}  // namespace detail

/// Rows in groups, such as one patient's, whose labels must not be used to predict each other.
/// Groups are numbered from 0, in the order of their first rows.
///
/// @code
/// const std::vector<candor::Index> patients{52, 17, 52};
/// const candor::RowGroups groups{3, patients};  // group 0 has rows 0 and 2
/// @endcode
class RowGroups {
 public:
  RowGroups() = default;

  /// Rows with the same id are a group. Without `ids`, each row is a group of its own.
  explicit RowGroups(Index rows, std::span<const Index> ids = {})
      : group_(static_cast<std::size_t>(rows)), order_(group_.size()) {
    if (!ids.empty()) detail::check_size("RowGroups", "groups", VectorView{ids}, rows);
    const VectorView group{group_};
    std::iota(order_.begin(), order_.end(), 0);
    const auto id = [&](Index i) { return ids.empty() ? i : VectorView{ids}[i]; };
    std::ranges::sort(order_, {}, [&](Index i) { return std::pair{id(i), i}; });
    for (Index first = -1; const Index i : order_) {
      group[i] = first = first >= 0 && id(first) == id(i) ? first : i;
    }
    std::ranges::sort(order_, {}, [&](Index i) { return std::pair{group[i], i}; });
    for (const Index i : order_) {
      if (group[i] == i) starts_.push_back(starts_.back());
      ++starts_.back();
      group[i] = size() - 1;
    }
  }

  [[nodiscard]] Index rows() const { return std::ssize(group_); }
  /// The number of groups.
  [[nodiscard]] Index size() const { return std::ssize(starts_) - 1; }

  /// Each row's group.
  [[nodiscard]] const std::vector<Index>& ids() const { return group_; }
  [[nodiscard]] Index of(Index row) const { return VectorView{group_}[row]; }

  /// @cond
  /// All rows, group by group, and the place among them at which a group starts.
  [[nodiscard]] std::span<const Index> order() const { return order_; }
  [[nodiscard]] Index start(Index group) const { return VectorView{starts_}[group]; }
  /// @endcond

  /// The rows of a group, in rising order.
  std::span<const Index> operator[](Index group) const {
    return {order_.data() + start(group), order_.data() + start(group + 1)};
  }

  /// @cond
  /// The groups' numbers in random order.
  [[nodiscard]] std::vector<Index> shuffled(Random random) const {
    std::vector<Index> groups(static_cast<std::size_t>(size()));
    std::iota(groups.begin(), groups.end(), 0);
    random.shuffle(groups);
    return groups;
  }
  /// @endcond

  /// The first row of each group.
  [[nodiscard]] std::vector<Index> first_rows() const {
    std::vector<Index> firsts(static_cast<std::size_t>(size()));
    for (Index g = 0; Index & row : firsts) row = (*this)[g++].front();
    return firsts;
  }

  /// The groups in which rows are together if they are here or in `other`.
  [[nodiscard]] RowGroups joined(const RowGroups& other) const {
    detail::check_size("joined", "other", VectorView{other.group_}, rows());
    detail::DisjointSets sets{rows()};
    for (Index i = 0; i < rows(); ++i) {
      sets.merge(i, (*this)[of(i)].front());
      sets.merge(i, other[other.of(i)].front());
    }
    return RowGroups{rows(), std::move(sets).names()};
  }

 private:
  std::vector<Index> group_;
  std::vector<Index> order_;
  std::vector<Index> starts_{0};
};

namespace detail {

/// The rows of up to five folds, in random order. A group stays whole, and one alone has no folds,
/// since it has no others to learn from.
inline std::vector<std::vector<Index>> folds_of(const RowGroups& groups, std::uint64_t seed) {
  if (groups.size() < 2) return {};
  Random random = random_for(Stream::group_folds, seed, 0);
  std::vector<std::vector<Index>> folds(
      static_cast<std::size_t>(std::min<Index>(groups.size(), 5)));
  // Each goes to the smallest fold, since groups may differ in size.
  for (const Index g : groups.shuffled(Random{random.bits()})) {
    auto& fold = *std::ranges::min_element(folds, {}, &std::vector<Index>::size);
    fold.insert(fold.end(), groups[g].begin(), groups[g].end());
  }
  for (std::vector<Index>& fold : folds) random.shuffle(fold);
  return folds;
}

}  // namespace detail

}  // namespace candor
