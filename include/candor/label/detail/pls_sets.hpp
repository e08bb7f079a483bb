#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "candor/core/random.hpp"

namespace candor::detail {

/// What `PlsPrior` keeps of a sample, beside its memory.
struct PlsSample {
  float loss = static_cast<float>(not_a_number);
  std::uint32_t updates = 0;
  bool contradicted = false;

  /// Takes the log-probabilities of the label and of the likeliest class.
  constexpr void observe(float of_label, float of_top) {
    loss = -of_label;
    contradicted = of_top > of_label;
  }
};

/// How the sets are drawn in one epoch.
struct PlsSets {
  Index classes;
  bool coverage;
  bool uncertainty;
  std::uint64_t seed;
  Index epoch;
  /// By sample. Null in the warm-up.
  const double* chance_wrong;

  /// Writes a sample's set to `mask`, and returns each member's even share.
  CANDOR_HOST_DEVICE float draw(Index sample, Index label, std::uint32_t updates,
                                VectorView<const float> cover_weights, const float* cover_total,
                                std::uint8_t* mask) const {
    Random random = random_for(Stream::pls_prior, seed, sample, (epoch << 32) + updates);
    const Index cover =
        coverage ? draw_index(cover_weights, static_cast<double>(*cover_total), random) : label;
    const Index low = std::min(label, cover);
    const Index high = std::max(label, cover);
    const Index left = classes - (low == high ? 1 : 2);
    const auto among_left = [&](Index n) -> std::uint8_t& {
      return mask[n + (n >= low ? 1 : 0) + (low < high && n + 1 >= high ? 1 : 0)];
    };
    const Index wanted = uncertainty ? uncertain_classes(sample, left, random) : 0;
    // Floyd's sampling takes a draw per class, so for a large set it draws those that stay out.
    const std::uint8_t mark = 2 * wanted > left ? 0 : 1;
    for (Index j = 0; j < classes; ++j) mask[j] = static_cast<std::uint8_t>(1 - mark);
    for (Index last = mark == 1 ? left - wanted : wanted; last < left; ++last) {
      const auto drawn = static_cast<Index>(random.uniform() * static_cast<double>(last + 1));
      among_left(among_left(drawn) == mark ? last : drawn) = mark;
    }
    mask[low] = mask[high] = 1;
    return 1 / static_cast<float>(classes - left + wanted);
  }

 private:
  CANDOR_HOST_DEVICE Index uncertain_classes(Index sample, Index left, Random& random) const {
    if (chance_wrong == nullptr) return classes > 2 ? random.below(classes - 2) : 0;
    return std::lrint(chance_wrong[sample] * static_cast<double>(std::max<Index>(left - 1, 0)));
  }
};

}  // namespace candor::detail
