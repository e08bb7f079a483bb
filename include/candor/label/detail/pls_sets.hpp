#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "candor/core/random.hpp"

namespace candor::detail {

/// How the sets of a `PlsPrior` are drawn in one epoch.
struct PlsSets {
  Index classes;
  bool coverage;
  bool uncertainty;
  std::uint64_t seed;
  Index epoch;
  /// By sample. Null in the warm-up.
  const double* chance_wrong;

  /// Writes a sample's set to `mask`, and returns each member's even share.
  template <class Team>
  CANDOR_HOST_DEVICE float draw(Index sample, Index label, std::uint32_t updates,
                                VectorView<const float> cover_weights, const float* cover_total,
                                std::uint8_t* mask, Team team) const {
    Random random = random_for(Stream::pls_prior, seed, sample, (epoch << 32) + updates);
    const Index cover =
        coverage ? draw_index(cover_weights, static_cast<double>(*cover_total), random, team)
                 : label;
    const Index low = std::min(label, cover);
    const Index high = std::max(label, cover);
    const Index left = classes - (low == high ? 1 : 2);
    const auto among_left = [&](Index n) -> std::uint8_t& {
      return mask[n + (n >= low ? 1 : 0) + (low < high && n + 1 >= high ? 1 : 0)];
    };
    const Index wanted = uncertainty ? uncertain_classes(sample, left, random) : 0;

    // Floyd's sampling takes a draw per class, so for a large set it draws those that stay out.
    const std::uint8_t mark = 2 * wanted > left ? 0 : 1;
    team.fill(mask, classes, static_cast<std::uint8_t>(1 - mark));
    const Index start = mark == 1 ? left - wanted : wanted;
    for (Index first = start; first < left; first += Team::size) {
      // Each thread makes one draw, and yields to the draws before its own.
      const Index last = first + team.lane();
      const double share = random.after(last - start).uniform();
      auto drawn = static_cast<std::int32_t>(share * static_cast<double>(last + 1));
      team.sync();
      if (last < left && among_left(drawn) == mark) drawn = static_cast<std::int32_t>(last);
      for (int lane = 0; lane + 1 < Team::size; ++lane) {
        if (team.from(lane, drawn) == drawn && lane < team.lane())
          drawn = static_cast<std::int32_t>(last);
      }
      team.sync();
      if (last < left) among_left(drawn) = mark;
    }
    team.sync();
    if (team.leads()) mask[low] = mask[high] = 1;
    team.sync();
    return 1 / static_cast<float>(classes - left + wanted);
  }

 private:
  CANDOR_HOST_DEVICE Index uncertain_classes(Index sample, Index left, Random& random) const {
    if (chance_wrong == nullptr) return classes > 2 ? random.below(classes - 2) : 0;
    return std::lrint(chance_wrong[sample] * static_cast<double>(std::max<Index>(left - 1, 0)));
  }
};

}  // namespace candor::detail
