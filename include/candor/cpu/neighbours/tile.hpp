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
/// Dot products in tiles cost a fraction of exact scores, and bound them from above. So only the
/// pairs that may enter a list are scored. Each task has a `Meeting` of its own.
template <class S>
class Meeting {
 public:
  using Ids = std::span<const RowId>;

  explicit Meeting(const RoundedPoints<S>& points) : points_{&points}, stretch_{points.stretch()} {}

  /// Bounds the score of each of `guests` with each of `hosts`.
  void across(Ids guests, Ids hosts) {
    seat(guests, guests_);
    seat(hosts, hosts_);
    multiply<false>(guests_, guests.size());
  }

  /// Bounds the score of each pair of `members` that has one of the first `fresh` in it. The
  /// members are both guests and hosts.
  void among(Ids members, Index fresh) {
    seat(members, hosts_);
    multiply<true>(hosts_, static_cast<std::size_t>(fresh));
  }

  /// The place of the host that seems nearest to a guest.
  [[nodiscard]] Index nearest_host(Index guest) const {
    const Bounds bounds = bounds_of(guest, VectorView{guests_.ids}[guest], std::ssize(hosts_.ids));
    const float top = bounds.largest();
    Index first = 0;
    while (bounds.reaching(top, first) == 0) first += word;
    return first + std::countr_zero(bounds.reaching(top, first));
  }

  /// Offers the first `count` hosts, but for the row itself, to the list of the guest with that
  /// `id`.
  CANDOR_NOINLINE CANDOR_FLATTEN void offer(Index guest, RowId id, Index count, TopK<S>& best,
                                            Index list) const {
    const Bounds bounds = bounds_of(guest, id, count);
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
  /// A tile has as many sums as a register has lanes, which is where their totals end up.
  static constexpr std::size_t tall = 4;
  static constexpr std::size_t wide = S::size / tall;

  /// Padded to whole registers, with copies of the last row whose bound is -inf.
  struct Seats {
    Ids ids;
    std::vector<const Real*> rows;
    std::vector<float> scales;
    std::vector<float> biases;
  };

  /// A guest's bounds with the first `count` hosts, less its own bias.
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

    /// A bit for each of up to `word` hosts from `first` on.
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

    /// A bound that about `wanted` hosts reach, found by bisection. It affects speed alone.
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

  [[nodiscard]] Bounds bounds_of(Index guest, RowId id, Index count) const {
    return {dots_.data() + guest * std::ssize(hosts_.rows), points_->factors(id).scale,
            hosts_.scales.data(), hosts_.biases.data(), count};
  }

  void offer_from(float least, const Bounds& bounds, RowId id, TopK<S>& best, Index list) const {
    const float bias = points_->factors(id).bias;
    const auto needed = [&] { return std::max(least, stretch_ * best.floor(list) - bias); };
    for (Index first = 0; first < bounds.count; first += word) {
      const RowId* hosts = hosts_.ids.data() + first;
      std::uint64_t unknown = 0;
      for (auto hits = bounds.reaching(needed(), first); hits != 0; hits &= hits - 1) {
        const int j = std::countr_zero(hits);
        unknown |= (std::uint64_t{hosts[j] != id} & std::uint64_t{!best.knows(list, hosts[j])})
                   << j;
      }

      // Each match raises the floor for the others.
      for (; unknown != 0; unknown &= unknown - 1) {
        const Index j = first + std::countr_zero(unknown);
        if (bounds.of(j) < needed()) continue;
        best.offer(list, {points_->score(id, *points_, hosts[j - first]), hosts[j - first]});
      }
    }
  }

  void seat(Ids ids, Seats& seats) const {
    const auto padded = static_cast<std::size_t>(divide_up(std::ssize(ids), S::width) * S::width);
    seats.ids = ids;
    seats.rows.assign(padded, points_->words()[ids.back()]);
    seats.scales.assign(padded, 0);
    seats.biases.assign(padded, Match{}.score);
    for (std::size_t at = 0; at < ids.size(); ++at) {
      seats.rows[at] = points_->words()[ids[at]];
      points_->words().prefetch(ids[at]);
      seats.scales[at] = points_->factors(ids[at]).scale;
      seats.biases[at] = points_->factors(ids[at]).bias;
    }
  }

  template <bool Mirrored>
  CANDOR_NOINLINE CANDOR_FLATTEN void multiply(const Seats& guests, std::size_t count) {
    const std::size_t stride = hosts_.rows.size();
    dots_.resize(std::max(dots_.size(), guests.rows.size() * stride));
    for (std::size_t i = 0; i < count; i += tall) {
      for (std::size_t j = Mirrored ? i : 0; j < hosts_.ids.size(); j += wide) {
        const Real dots = tile(&guests.rows[i], &hosts_.rows[j]);
        write<wide>(dots, &dots_[i * stride + j], stride);
        if constexpr (Mirrored) {
          const auto turned = [](std::size_t lane) { return lane % tall * wide + lane / tall; };
          write<tall>(S::shuffle(dots, dots, turned), &dots_[j * stride + i], stride);
        }
      }
    }
  }

  Real tile(const Real* const* left, const Real* const* right) const {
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
  Seats guests_;
  Seats hosts_;
  std::vector<float> dots_;
};

}  // namespace candor::detail
