#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "candor/core/team.hpp"

namespace candor {

/// A random number generator whose draws depend only on a seed, a sample id and a step. Make one
/// for each sample, and the results depend on neither the order of work nor the number of threads.
/// The generator is SplitMix64, started from a hash of the three numbers.
/// @code
/// candor::Random random{/*seed=*/7, ids[0], epoch};
/// const candor::Index label = random.below(K);
/// random.shuffle(all_ids);
/// @endcode
class Random {
 public:
  constexpr explicit Random(std::uint64_t seed, Index sample = 0, Index step = 0) : state_{seed} {
    state_ = bits() ^ static_cast<std::uint64_t>(sample);
    state_ = bits() ^ static_cast<std::uint64_t>(step);
    state_ = bits();
  }

  /// Draws 64 random bits.
  constexpr std::uint64_t bits() {
    std::uint64_t x = state_ += increment;
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31U);
  }

  /// Returns this generator as it will be after `draws` more calls of `bits`, `uniform` or `below`.
  [[nodiscard]] constexpr Random after(Index draws) const {
    Random later = *this;
    later.state_ += static_cast<std::uint64_t>(draws) * increment;
    return later;
  }

  /// Draws uniformly from [0, 1).
  constexpr double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// Draws uniformly from 0 to `count - 1`, for a positive count. The bias is below count / 2^64.
  constexpr Index below(Index count) {
    return static_cast<Index>(bits() % static_cast<std::uint64_t>(count));
  }

  /// Draws from the standard normal distribution.
  CANDOR_HOST_DEVICE double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Puts a random-access sequence in uniformly random order, the same with every compiler.
  template <class Sequence>
  constexpr void shuffle(Sequence&& items) {
    using Size = decltype(items.size());
    for (Size left = items.size(); left > 1; --left) {
      const auto other = static_cast<Size>(below(static_cast<Index>(left)));
      const auto last = items[left - 1];
      items[left - 1] = items[other];
      items[other] = last;
    }
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15U;

  std::uint64_t state_;
};

namespace detail {

/// The library's uses of random numbers. Each has a stream of its own, so that giving the same seed
/// to two of them, or to the user's own `Random`, correlates nothing.
enum class Stream : std::uint8_t {
  label_noise = 1,
  noise_weights = 2,
  candidate_noise = 3,
  complementary_labels = 4,
  selected_rows = 5,
  mixup = 6,
  pls_prior = 7,
  neighbours = 8,
  canaries = 9,
  folded_columns = 10,
  kernel_centres = 11,
  folds = 12,
  anchor_ties = 13,
  column_weights = 14,
  validation_rows = 15,
  majority_ties = 16,
  review_order = 17,
  verified_folds = 18,
  vote_columns = 19,
  group_folds = 20,
  noise_sample = 21,
  search_costs = 22,
  tail_sample = 23,
};

constexpr Random random_for(Stream stream, std::uint64_t seed, Index sample, Index step = 0) {
  return Random{Random{seed, -1, static_cast<Index>(stream)}.bits(), sample, step};
}

/// A random one from the nth of `count` equal stretches of [0, size).
constexpr Index draw_from_stretch(Index n, Index count, Index size, Random& random) {
  const Index first = n * size / count;
  return first + random.below((n + 1) * size / count - first);
}

/// An index drawn in proportion to non-negative weights, whose `total` is positive.
template <class T, class Team = OneThread>
CANDOR_HOST_DEVICE Index draw_index(VectorView<T> weights, double total, Random& random,
                                    Team team = {}) {
  // Each thread has a stretch of the weights, and the last that the draw reaches decides.
  const Index stretch = divide_up(weights.size(), Team::size);
  const Index first = team.lane() * stretch;
  const Index end = std::min(first + stretch, weights.size());
  double own = 0;
  for (Index j = first; Team::size > 1 && j < end; ++j) own += static_cast<double>(weights[j]);
  double left = random.uniform() * total - team.sum_before(own);
  Index drawn = 0;
  for (Index j = first; j < end && left >= 0; ++j) {
    if (static_cast<double>(weights[j]) > 0) drawn = j;
    left -= static_cast<double>(weights[j]);
  }
  return team.fold(drawn, Larger{});
}

template <class T>
Index draw_index(VectorView<T> weights, Random& random) {
  double total = 0;
  for (Index j = 0; j < weights.size(); ++j) total += static_cast<double>(weights[j]);
  return draw_index(weights, total, random);
}

}  // namespace detail
}  // namespace candor
