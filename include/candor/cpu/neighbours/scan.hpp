#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>

#include "candor/cpu/integer_simd.hpp"
#include "candor/cpu/neighbours/codes.hpp"
#include "candor/cpu/neighbours/top_k.hpp"

namespace candor::detail {

/// One side of a comparison. A row's place is its position in `ids`, `codes` and a `TopK`.
template <class S>
struct Side {
  const Points<S>& points;
  std::span<const RowId> ids;
  const Codes<S>& codes;
};

struct Places {
  Index begin;
  Index end;
};

/// Offers `best` every pair of two runs of rows that its floors do not rule out.
///
/// It works on tiles of 4 left rows by two registers of right rows, and leaves a tile as soon as a
/// stage's bounds rule out all of it. With `Mutual`, both sides are one set: each pair is met once,
/// and offered to both of its rows.
template <class S, bool Mutual>
class Scan {
 public:
  Scan(Side<S> left, Side<S> right, FlooredTopK<S>& best)
      : left_{left}, right_{right}, best_{&best} {}

  /// Both runs begin at multiples of `Codes::multiple`. Returns how many pairs of words it
  /// multiplied.
  CANDOR_NOINLINE CANDOR_FLATTEN Index operator()(Places left, Places right) const {
    Index words = 0;
    for (Index j = right.begin; j < right.end; j += Codes<S>::multiple) {
      const Index end = Mutual ? std::min(left.end, j + Codes<S>::multiple) : left.end;
      for (Index i = left.begin; i < end; i += Index{tall}) words += tile(i, j);
    }
    return words * Index{tall} * Codes<S>::multiple;
  }

 private:
  using Real = Lanes<S>;
  using Integers = IntegerSimd<S>;
  using Sum = typename Integers::Register;

  static constexpr std::size_t tall = 4;
  /// For fewer survivors than this, their exact scores cost less than the tile's residuals.
  static constexpr float residual_break_even = 8;

  template <class T>
  using Tile = std::array<std::array<T, 2>, tall>;

  [[nodiscard]] float floor_of(Index i, Index j) const {
    return Mutual ? std::min(best_->floors()[i], best_->floors()[j]) : best_->floors()[i];
  }

  /// The same for a register of right rows from `j` on.
  [[nodiscard]] Real floors_of(Index i, Index j) const {
    const Real own = best_->floors()[i];
    return Mutual ? min(own, S::load(best_->floors() + j)) : own;
  }

  template <class Visit>
  static void each(Visit visit) {
    unrolled<tall>([&](auto r) { unrolled<2>([&](auto c) { visit(r, c); }); });
  }

  /// Returns how many words of each pair it took.
  Index tile(Index i, Index j) const {
    using C = Codes<S>;
    const auto* a = reinterpret_cast<const float*>(left_.codes.panel_of(i)) + i % S::width;
    const std::array b{right_.codes.panel_of(j), right_.codes.panel_of(j + S::width)};
    const auto of_left = [&](Index at, std::size_t r) { return Real{(a + at * S::width)[r]}; };
    const VectorView<const Index> ends = left_.codes.stage_ends();
    const Index words_at = left_.codes.words_at();

    Tile<Sum> sums;
    each([&](auto r, auto c) { sums[r][c] = Sum(0); });
    Index word = words_at;
    for (Index stage = 0;; ++stage) {
      for (const Index end = words_at + ends.data()[stage]; word < end; ++word) {
        const std::array right{Integers::in_register(b[0][word]),
                               Integers::in_register(b[1][word])};
        each([&](auto r, auto c) {
          sums[r][c] = Integers::add_pair_products(sums[r][c], of_left(word, r), right[c]);
        });
      }
      const auto bound = [&](auto r, auto c) {
        const Real known = Integers::to_real(sums[r][c]) * of_left(C::scale_at, r);
        const Real biases = of_left(C::bias_at, r) + b[c][C::bias_at];
        return fma(known, b[c][C::scale_at],
                   fma(of_left(C::tails_at + stage, r), b[c][C::tails_at + stage], biases));
      };
      const auto survives = [&](auto r, auto c) {
        return bound(r, c) >= floors_of(i + Index{r}, j + Index{c} * S::width);
      };
      auto any = Real{0} > 0;
      each([&](auto r, auto c) { any = any || survives(r, c); });
      if (!S::any(any)) return word - words_at;

      if (stage + 2 < ends.size()) continue;

      Tile<Real> bounds;
      Real count = 0;
      each([&](auto r, auto c) {
        bounds[r][c] = bound(r, c);
        count += select(survives(r, c), 1, 0);
      });
      if (stage + 1 == ends.size() ||
          S::first(S::fold(count, std::plus<>{})) < residual_break_even) {
        settle(i, j, bounds);
        return word - words_at;
      }
    }
  }

  /// Scores a tile's survivors exactly. Floors rise as it goes, so each is tested again.
  CANDOR_NOINLINE CANDOR_FLATTEN void settle(Index first, Index first_right,
                                             const Tile<Real>& bounds) const {
    for (std::size_t r = 0; r < tall; ++r) {
      const Index i = first + static_cast<Index>(r);
      std::uint64_t hits = S::bits_of(bounds[r][0] >= floors_of(i, first_right)) |
                           S::bits_of(bounds[r][1] >= floors_of(i, first_right + S::width))
                               << S::size;
      const auto bound = std::bit_cast<std::array<float, 2 * S::size>>(bounds[r]);
      for (; hits != 0; hits &= hits - 1) {
        const Index lane = std::countr_zero(hits);
        const Index j = first_right + lane;
        if ((!Mutual || j > i) && VectorView{bound}[lane] >= floor_of(i, j)) offer(i, j);
      }
    }
  }

  void offer(Index i, Index j) const {
    const RowId left = VectorView{left_.ids}[i];
    const RowId right = VectorView{right_.ids}[j];
    const float score = left_.points.score(left, right_.points, right);
    best_->offer(i, {score, right});
    if constexpr (Mutual) best_->offer(j, {score, left});
  }

  Side<S> left_;
  Side<S> right_;
  FlooredTopK<S>* best_;
};

}  // namespace candor::detail
