#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "candor/cpu/neighbours/rounded_points.hpp"
#include "candor/cpu/neighbours/top_k.hpp"

namespace candor::detail {

/// Compares a few rows, from anywhere in a set, with a few others.
///
/// Dot products in blocks cost a fraction of exact scores, and bound them from above. So only the
/// pairs that may enter a list are looked at. Each task has a `Tile` of its own.
template <class S>
class Tile {
 public:
  using Ids = std::span<const RowId>;

  /// Unless it is `exact`, it offers quick scores.
  explicit Tile(const RoundedPoints<S>& points, bool exact = false)
      : points_{&points}, stretch_{points.stretch()}, exact_{exact} {}

  /// Bounds the score of each of `queries` with each of `candidates`.
  void across(Ids queries, Ids candidates) {
    gather(queries, queries_);
    gather(candidates, candidates_);
    multiply<false>(queries_, queries.size());
  }

  /// Bounds the score of each pair of `members` that has one of the first `fresh` in it. The
  /// members are both queries and candidates.
  void among(Ids members, Index fresh) {
    gather(members, candidates_);
    multiply<true>(candidates_, static_cast<std::size_t>(fresh));
  }

  /// The place of the candidate that seems nearest to a query.
  [[nodiscard]] CANDOR_NOINLINE Index nearest_candidate(Index query) const {
    const Bounds bounds =
        bounds_of(query, VectorView{queries_.ids}[query], std::ssize(candidates_.ids));
    const float top = bounds.largest();
    Index first = 0;
    while (bounds.reaching(top, first) == 0) first += word;
    return first + std::countr_zero(bounds.reaching(top, first));
  }

  /// Offers the first `count` candidates, but for the row itself, to the list of the query with
  /// that `id`.
  CANDOR_NOINLINE CANDOR_FLATTEN void offer(Index query, RowId id, Index count, TopK<S>& best,
                                            Index list) const {
    const Bounds bounds = bounds_of(query, id, count);
    // An empty list takes anything, so the best go first: most others then need no score.
    if (best.floor(list) == Match{}.score && count > 2 * best.k()) {
      offer_from(bounds.reached_by(best.k() + 1), bounds, id, best, list);
    }
    offer_from(Match{}.score, bounds, id, best, list);
  }

 private:
  using Real = Lanes<S>;
  using Integers = IntegerSimd<S>;

  static constexpr Index word = 64;
  /// A block has as many sums as a register has lanes, which is where their totals end up.
  static constexpr std::size_t tall = 4;
  static constexpr std::size_t wide = S::size / tall;

  /// Padded to whole registers, with copies of the last row whose bound is -inf.
  struct Operands {
    Ids ids;
    std::vector<const Real*> rows;
    std::vector<float> scales;
    std::vector<float> biases;
  };

  /// A query's bounds with the first `count` candidates, less its own bias.
  struct Bounds {
    const float* dots;
    float scale;
    const float* scales;
    const float* biases;
    Index count;

    [[nodiscard]] float of(Index j) const { return dots[j] * scale * scales[j] + biases[j]; }
    [[nodiscard]] Real from(Index j) const {
      return fma(S::load(dots + j) * scale, S::load(scales + j), S::load(biases + j));
    }

    /// A bit for each of up to `word` candidates from `first` on.
    [[nodiscard]] std::uint64_t reaching(float least, Index first) const {
      const Index size = std::min(word, count - first);
      std::uint64_t bits = 0;
      for (Index j = 0; j < size; j += S::width) bits |= S::bits_of(from(first + j) >= least) << j;
      return bits & ~0ULL >> (word - size);
    }

    [[nodiscard]] float largest() const {
      Real top = -infinity;
      for (Index j = 0; j < count; j += S::width) top = max(top, from(j));
      return S::first(S::fold(top, [](Real a, Real b) { return max(a, b); }));
    }

    /// A bound that about `wanted` candidates reach, found by bisection. It affects speed alone.
    [[nodiscard]] float reached_by(Index wanted) const {
      float high = largest();
      float low = S::first(S::fold(from(0), [](Real a, Real b) { return min(a, b); }));
      for (int step = 0; step < 7; ++step) {
        const float middle = (low + high) / 2;
        Index reached = 0;
        for (Index j = 0; j < count; j += S::width) {
          reached += std::popcount(S::bits_of(from(j) >= middle));
        }
        (reached >= wanted ? low : high) = middle;
      }
      return low;
    }
  };

  [[nodiscard]] Bounds bounds_of(Index query, RowId id, Index count) const {
    return {dots_.data() + query * std::ssize(candidates_.rows), points_->factors(id).scale,
            candidates_.scales.data(), candidates_.biases.data(), count};
  }

  void offer_from(float least, const Bounds& bounds, RowId id, TopK<S>& best, Index list) const {
    const float bias = points_->factors(id).bias;
    const auto needed = [&] { return std::max(least, stretch_ * best.floor(list) - bias); };
    for (Index first = 0; first < bounds.count; first += word) {
      const RowId* candidates = candidates_.ids.data() + first;
      std::uint64_t unknown = 0;
      for (auto hits = bounds.reaching(needed(), first); hits != 0; hits &= hits - 1) {
        const int j = std::countr_zero(hits);
        unknown |=
            (std::uint64_t{candidates[j] != id} & std::uint64_t{!best.knows(list, candidates[j])})
            << j;
      }

      // Each match raises the floor for the others.
      for (; unknown != 0; unknown &= unknown - 1) {
        const Index j = first + std::countr_zero(unknown);
        if (bounds.of(j) < needed()) continue;
        const RowId other = candidates[j - first];
        best.offer(list, {exact_ ? points_->score(id, *points_, other)
                                 : points_->quick_score(id, other, bounds.dots[j]),
                          other});
      }
    }
  }

  void gather(Ids ids, Operands& operands) const {
    const auto padded = static_cast<std::size_t>(divide_up(std::ssize(ids), S::width) * S::width);
    operands.ids = ids;
    operands.rows.assign(padded, points_->words()[ids.back()]);
    operands.scales.assign(padded, 0);
    operands.biases.assign(padded, Match{}.score);
    for (std::size_t at = 0; at < ids.size(); ++at) {
      operands.rows[at] = points_->words()[ids[at]];
      points_->words().prefetch(ids[at]);
      operands.scales[at] = points_->factors(ids[at]).scale;
      operands.biases[at] = points_->factors(ids[at]).bias;
    }
  }

  template <bool Mirrored>
  CANDOR_NOINLINE CANDOR_FLATTEN void multiply(const Operands& queries, std::size_t count) {
    const std::size_t stride = candidates_.rows.size();
    dots_.resize(std::max(dots_.size(), queries.rows.size() * stride));
    for (std::size_t i = 0; i < count; i += tall) {
      for (std::size_t j = Mirrored ? i : 0; j < candidates_.ids.size(); j += wide) {
        const Real dots = dot_block(&queries.rows[i], &candidates_.rows[j]);
        write<wide>(dots, &dots_[i * stride + j], stride);
        if constexpr (Mirrored) {
          const auto turned = [](std::size_t lane) { return lane % tall * wide + lane / tall; };
          write<tall>(S::shuffle(dots, dots, turned), &dots_[j * stride + i], stride);
        }
      }
    }
  }

  Real dot_block(const Real* const* left, const Real* const* right) const {
    std::array<typename Integers::Register, S::size> sums;
    unrolled<S::size>([&](auto lane) { sums[lane] = typename Integers::Register(0); });
    for (Index at = 0; at < points_->words().registers(); ++at) {
      std::array<Real, wide> across;
      unrolled<wide>([&](auto c) { across[c] = Integers::in_register(right[c][at]); });
      unrolled<tall>([&](auto r) {
        const Real down = Integers::in_register(left[r][at]);
        unrolled<wide>([&](auto c) {
          sums[r * wide + c] = Integers::add_pair_products(sums[r * wide + c], down, across[c]);
        });
      });
    }
    return Integers::total_each(sums);
  }

  /// Writes the lanes as rows of `Length`.
  template <std::size_t Length>
  static void write(Real lanes, float* target, std::size_t stride) {
    const auto values = std::bit_cast<std::array<float, S::size>>(lanes.raw);
    unrolled<S::size / Length>([&](auto r) {
      std::memcpy(target + r * stride, &values[r * Length], Length * sizeof(float));
    });
  }

  const RoundedPoints<S>* points_;
  float stretch_;
  bool exact_;
  Operands queries_;
  Operands candidates_;
  std::vector<float> dots_;
};

}  // namespace candor::detail
