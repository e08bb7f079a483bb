#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>
#include <vector>

#include "candor/cpu/dense.hpp"
#include "candor/cpu/integer_simd.hpp"
#include "candor/cpu/neighbours/duplicate_rows.hpp"

namespace candor::detail {

struct Match {
  float score = -std::numeric_limits<float>::infinity();
  RowId id = DuplicateRows::none;

  [[nodiscard]] bool beats(Match other) const {
    return score != other.score ? score > other.score : id < other.id;
  }
};

/// The best k matches so far of each of many rows. They do not depend on the order of the offers.
///
/// A row's scores and then its ids lie in whole registers, so that making room for a match takes no
/// branch per entry.
template <class S>
class TopK {
 public:
  template <class E>
  TopK(const E& executor, Index rows, Index k)
      : k_{k}, registers_{divide_up(k, S::width)}, lists_{rows, 2 * registers_ * S::width} {
    const auto clear = [&](Index row) {
      std::fill_n(lists_[row], registers_, Real{Match{}.score});
      std::fill_n(lists_[row] + registers_, registers_, Integers::repeated(DuplicateRows::none));
    };
    executor.for_each(rows, clear, k);
  }

  [[nodiscard]] Index rows() const { return lists_.rows(); }
  [[nodiscard]] Index k() const { return k_; }

  /// The score that a match must reach. `k` must not be 0.
  [[nodiscard]] float floor(Index row) const { return S::lane_of(lists_[row], k_ - 1); }

  /// The best comes first. A place not yet taken has the id `DuplicateRows::none`.
  [[nodiscard]] Match operator()(Index row, Index place) const {
    return {S::lane_of(lists_[row], place),
            std::bit_cast<RowId>(S::lane_of(lists_[row] + registers_, place))};
  }

  /// Whether an offer of `id` is sure to change nothing, having been made before.
  [[nodiscard]] bool knows(Index row, RowId id) const {
    return Integers::contains(lists_[row] + registers_, registers_, id);
  }

  void prefetch(Index row) const {
    detail::prefetch(lists_[row] + registers_ - 1);
    detail::prefetch(lists_[row] + registers_);
  }

  /// A match that is in the list already changes nothing.
  void offer(Index row, Match match) {
    if (match.score < floor(row)) return;
    Real* scores = lists_[row];
    Index place = 0;
    for (Index r = 0; r < registers_; ++r) {
      place += std::popcount(S::bits_of(scores[r] > match.score));
    }
    while (place < k_ && (*this)(row, place).beats(match)) ++place;
    if (place >= k_ || (*this)(row, place).id == match.id) return;
    insert(scores, place, match.score);
    insert(scores + registers_, place, Integers::repeated(match.id));
  }

 private:
  using Real = Lanes<S>;
  using Integers = IntegerSimd<S>;

  void insert(Real* list, Index place, Real entry) const {
    Real ahead = S::lane_numbers() - place;
    Real before = 0;
    for (Index r = 0; r < registers_; ++r, ahead += S::width) {
      const Real own = list[r];
      const Real moved = S::shuffle(before, own, [](std::size_t to) { return to + S::size - 1; });
      list[r] = select(ahead < 0, own, select(ahead > 0, moved, entry));
      before = own;
    }
  }

  Index k_;
  Index registers_;
  Rows<S> lists_;
};

/// Lists whose floors also lie side by side, to be loaded as registers.
template <class S>
class FlooredTopK : public TopK<S> {
 public:
  /// Floors go on for `spare` more rows, where nothing reaches them.
  template <class E>
  FlooredTopK(const E& executor, Index rows, Index k, Index spare)
      : TopK<S>{executor, rows, k},
        floors_(static_cast<std::size_t>(rows + spare), -Match{}.score) {
    if (k > 0) std::fill_n(floors_.begin(), rows, Match{}.score);
  }

  [[nodiscard]] const float* floors() const { return floors_.data(); }

  void offer(Index row, Match match) {
    if (match.score < floors()[row]) return;
    TopK<S>::offer(row, match);
    VectorView{floors_}[row] = this->floor(row);
  }

 private:
  std::vector<float> floors_;
};

}  // namespace candor::detail
