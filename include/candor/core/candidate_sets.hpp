#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "candor/core/matrix.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/core/view.hpp"

namespace candor {

/// For each sample of a data set, the classes that it may have: at least one, in rising order.
/// It takes 8 bytes per sample and 4 per candidate.
class CandidateSets {
 public:
  /// No samples yet; add them with `push_back`.
  explicit CandidateSets(Index classes) : classes_{detail::checked_classes(where, classes)} {}

  /// From an N x K mask, non-zero for a candidate.
  template <MatrixLike S>
  CandidateSets(const S& mask) : CandidateSets{detail::input_matrix(mask).columns()} {
    static_assert(!VectorLike<S>, "candor: for plain labels, pass {labels, classes}");
    const auto view = detail::input_matrix(mask);
    detail::checked_shape(where, "candidates", view);
    detail::check_candidates(where, view);
    for (Index i = 0; i < view.rows(); ++i) {
      for (Index j = 0; j < classes_; ++j) {
        if (view(i, j) != detail::Element<S>{}) members_.push_back(static_cast<std::int32_t>(j));
      }
      offsets_.push_back(std::ssize(members_));
    }
  }

  /// Each label as a set of one; or each list of labels, such as a `std::vector<int>`, as a set.
  template <VectorLike S>
  CandidateSets(const S& labels, Index classes) : CandidateSets{classes} {
    const auto view = detail::input_vector(labels);
    if constexpr (VectorLike<detail::Element<S>>) {
      for (Index i = 0; i < view.size(); ++i) push_back(view[i]);
    } else {
      detail::check_indices(where, "labels", view, classes);
      for (Index i = 0; i < view.size(); ++i) push_back(view.slice(i, 1));
    }
  }

  /// Adds a sample. Its candidates may come in any order, and repeat.
  template <VectorLike S = std::initializer_list<Index>>
  void push_back(const S& candidates) {
    const auto view = detail::input_vector(candidates);
    if (view.empty()) detail::fail(where, "the set of sample ", samples(), " is empty");
    detail::check_indices(where, "candidates", view, classes_);
    // They may be one of these sets, so the old memory has to last until they are copied.
    std::vector<std::int32_t> old;
    if (const auto size = members_.size() + static_cast<std::size_t>(view.size());
        size > members_.capacity()) {
      old.swap(members_);
      members_.reserve(size + size / 2);
      members_.assign(old.begin(), old.end());
    }
    for (Index i = 0; i < view.size(); ++i) members_.push_back(static_cast<std::int32_t>(view[i]));
    const auto first = members_.begin() + offsets_.back();
    std::sort(first, members_.end());
    members_.erase(std::unique(first, members_.end()), members_.end());
    offsets_.push_back(std::ssize(members_));
  }

  [[nodiscard]] Index samples() const { return std::ssize(offsets_) - 1; }
  [[nodiscard]] Index classes() const { return classes_; }

  /// How many candidates the samples before `sample` have; `offset(samples())` counts them all.
  [[nodiscard]] Index offset(Index sample) const {
    return offsets_[static_cast<std::size_t>(sample)];
  }

  /// The candidates of a sample in [0, samples()).
  std::span<const std::int32_t> operator[](Index sample) const {
    return {members_.data() + offset(sample), members_.data() + offset(sample + 1)};
  }

  [[nodiscard]] bool contains(Index sample, Index label) const {
    const auto set = (*this)[sample];
    return std::binary_search(set.begin(), set.end(), label);
  }

  /// The sets as an N x K mask of 0 and 1.
  [[nodiscard]] Matrix<std::uint8_t> mask() const {
    Matrix<std::uint8_t> result(samples(), classes_);
    for (Index i = 0; i < samples(); ++i) {
      for (const Index j : (*this)[i]) result(i, j) = 1;
    }
    return result;
  }

  friend bool operator==(const CandidateSets&, const CandidateSets&) = default;

 private:
  static constexpr std::string_view where = "CandidateSets";

  Index classes_;
  std::vector<Index> offsets_{0};
  std::vector<std::int32_t> members_;
};

}  // namespace candor
