#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/core/matrix.hpp"
#include "candor/core/search.hpp"
#include "candor/core/value_checks.hpp"

namespace candor {
namespace detail {

/// Sets, and their weights if they have any, as a kernel reads them.
struct SetsView {
  const Index* offsets;
  const std::int32_t* members;
  const double* weights = nullptr;

  constexpr VectorView<const std::int32_t> operator[](Index sample) const {
    return {members + offsets[sample], offsets[sample + 1] - offsets[sample]};
  }

  /// The place among all `members` of a sample's `label`, or -1.
  [[nodiscard]] constexpr Index find(Index sample, Index label) const {
    const auto set = (*this)[sample];
    const Index n = partition_point(set.size(), [&](Index at) { return set[at] < label; });
    return n < set.size() && set[n] == label ? offsets[sample] + n : -1;
  }

  [[nodiscard]] constexpr double weight(Index sample, Index label) const {
    const Index place = find(sample, label);
    return place < 0 ? 0 : weights[place];
  }

  /// The place of a sample's largest weight; of equals, the lowest.
  [[nodiscard]] constexpr Index top(Index sample) const {
    Index best = offsets[sample];
    for (Index n = best + 1; n < offsets[sample + 1]; ++n)
      best = weights[n] > weights[best] ? n : best;
    return best;
  }

  /// Calls `visit(label, weight)` for each member of a sample's set.
  template <class Visit>
  CANDOR_HOST_DEVICE void each(Index sample, Visit visit) const {
    for (Index n = offsets[sample], end = offsets[sample + 1]; n < end; ++n)
      visit(members[n], weights[n]);
  }
};

}  // namespace detail

/// For each sample of a data set, the classes that it may have. These are also called partial
/// labels. A set has at least one class, and is kept in rising order. It takes 8 bytes per sample
/// and 4 per candidate. An empty set or a class outside [0, K) throws `InvalidArgument`.
/// @code
/// candor::CandidateSets sets{/*classes=*/5};
/// sets.push_back({0, 3});
/// const bool may_be_three = sets.contains(/*sample=*/0, /*label=*/3);
/// const candor::CandidateSets from_labels{labels, K};
/// const candor::CandidateSets from_mask{candor::Matrix<int>{{1, 0, 1}, {0, 1, 0}}};
/// @endcode
template <class Space>
class BasicCandidateSets {
 public:
  /// Starts without samples. Add them with `push_back`.
  explicit BasicCandidateSets(Index classes)
      : classes_{detail::checked_classes(where, classes)}, offsets_{0} {}

  /// Copies an N x K mask that is non-zero for a candidate.
  template <MatrixLike S>
  BasicCandidateSets(const S& mask) : BasicCandidateSets{detail::input_matrix(mask).columns()} {
    static_assert(!VectorLike<S>, "candor: for plain labels, pass {labels, classes}");
    const auto entries = detail::input_matrix(mask);
    detail::checked_shape(where, "candidates", entries);
    detail::check_candidates(where, entries);
    for (Index i = 0; i < entries.rows(); ++i) {
      for (Index j = 0; j < classes_; ++j) {
        if (entries(i, j) != detail::Element<S>{}) members_.push_back(static_cast<std::int32_t>(j));
      }
      offsets_.push_back(std::ssize(members_));
    }
  }

  /// Takes each of N labels as a set of one. The entries may also be lists of labels, such as
  /// `std::vector<int>`, and each list is then a set.
  template <VectorLike S>
  BasicCandidateSets(const S& labels, Index classes) : BasicCandidateSets{classes} {
    const auto given = detail::input_vector(labels);
    if constexpr (VectorLike<detail::Element<S>>) {
      for (Index i = 0; i < given.size(); ++i) push_back(given[i]);
    } else {
      detail::check_indices(where, "labels", given, classes);
      members_ = detail::class_numbers(given);
      offsets_ = std::vector<Index>{};
      detail::resize(offsets_, given.size() + 1);
      std::iota(offsets_.begin(), offsets_.end(), 0);
    }
  }

  /// Adds a sample. Its candidates may come in any order, and repeat.
  template <VectorLike S = std::initializer_list<Index>>
  void push_back(const S& candidates) {
    const auto set = detail::input_vector(candidates);
    if (set.empty()) detail::fail(where, "the set of sample ", samples(), " is empty");
    detail::check_indices(where, "candidates", set, classes_);
    // They may be one of these sets, so the old memory has to last until they are copied.
    std::vector<std::int32_t> old;
    if (const auto size = members_.size() + static_cast<std::size_t>(set.size());
        size > members_.capacity()) {
      old.swap(members_);
      members_.reserve(size + size / 2);
      members_.assign(old.begin(), old.end());
    }
    for (Index i = 0; i < set.size(); ++i) members_.push_back(static_cast<std::int32_t>(set[i]));
    const auto first = members_.begin() + offsets_.back();
    std::sort(first, members_.end());
    members_.erase(std::unique(first, members_.end()), members_.end());
    offsets_.push_back(std::ssize(members_));
  }

  [[nodiscard]] Index samples() const { return std::max<Index>(std::ssize(offsets_) - 1, 0); }
  [[nodiscard]] Index classes() const { return classes_; }

  /// How many candidates the samples before `sample` have; `offset(samples())` counts them all.
  [[nodiscard]] Index offset(Index sample) const {
    return offsets_[static_cast<std::size_t>(sample)];
  }

  /// The candidates of a sample in [0, samples()).
  std::span<const std::int32_t> operator[](Index sample) const {
    return {members_.data() + offset(sample), members_.data() + offset(sample + 1)};
  }

  /// Whether `label` is a candidate of a sample in [0, samples()).
  [[nodiscard]] bool contains(Index sample, Index label) const {
    return std::ranges::binary_search((*this)[sample], label);
  }

  /// The sets as an N x K mask of 0 and 1.
  [[nodiscard]] Matrix<std::uint8_t> mask() const {
    Matrix<std::uint8_t> result(samples(), classes_);
    for (Index i = 0; i < samples(); ++i) {
      for (const Index j : (*this)[i]) result(i, j) = 1;
    }
    return result;
  }

  friend bool operator==(const BasicCandidateSets&, const BasicCandidateSets&) = default;

  /// @cond
  BasicCandidateSets() = default;
  BasicCandidateSets(Index classes, VectorIn<Space, Index> offsets,
                     VectorIn<Space, std::int32_t> members)
      : classes_{classes}, offsets_{std::move(offsets)}, members_{std::move(members)} {}

  /// It goes through them all.
  [[nodiscard]] Index largest_set() const {
    Index most = 0;
    for (Index i = 0; i < samples(); ++i) most = std::max(most, offset(i + 1) - offset(i));
    return most;
  }

  [[nodiscard]] Index entries() const { return std::ssize(members_); }
  [[nodiscard]] detail::SetsView view() const { return {offsets_.data(), members_.data()}; }
  static auto state(auto& self) { return std::tie(self.classes_, self.offsets_, self.members_); }
  /// @endcond

 private:
  static constexpr std::string_view where = "CandidateSets";

  Index classes_ = 0;
  VectorIn<Space, Index> offsets_;
  VectorIn<Space, std::int32_t> members_;
};

/// Candidate sets on the host.
using CandidateSets = BasicCandidateSets<Host>;

}  // namespace candor
