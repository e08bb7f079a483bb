#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "candor/core/matrix.hpp"
#include "candor/core/random.hpp"
#include "candor/estimation/row_groups.hpp"

namespace candor::detail {

/// A random class for each sample, of which its target holds a little. A network can reproduce that
/// only by memorising. The samples of a small group share theirs.
struct Canaries {
  static constexpr float share = 0.05F;

  std::uint64_t seed;
  const RowGroups& groups;
  Index classes;

  [[nodiscard]] Index of(Index sample) const {
    // What a large group has in common, a network can learn without memorising.
    constexpr std::size_t largest_group = 32;
    const std::span<const Index> group = groups[groups.of(sample)];
    return random_for(Stream::canaries, seed,
                      group.size() <= largest_group ? group.front() : sample)
        .below(classes);
  }

  /// The slope of the predictions on the canaries, over all rows but the sorted `unseen` ones. What
  /// the posteriors explain of them is taken out first, which only makes it less noisy.
  [[nodiscard]] CANDOR_NOINLINE double memorisation(const Matrix<float>& predicted,
                                                    const Matrix<float>& posterior,
                                                    std::span<const Index> unseen) const {
    const Index rows = posterior.rows() - std::ssize(unseen);
    if (rows <= 0 || classes == 1) return 0;
    const double even = 1 / static_cast<double>(classes);
    double product = 0;
    double square = 1e-9;
    double predicted_at_canaries = 0;
    double posterior_at_canaries = 0;
    for (Index i = 0; i < posterior.rows(); ++i) {
      if (std::ranges::binary_search(unseen, i)) continue;
      for (Index j = 0; j < classes; ++j) {
        product += (predicted(i, j) - even) * (posterior(i, j) - even);
        square += (posterior(i, j) - even) * (posterior(i, j) - even);
      }
      predicted_at_canaries += predicted(i, of(i)) - even;
      posterior_at_canaries += posterior(i, of(i)) - even;
    }
    return (predicted_at_canaries - product / square * posterior_at_canaries) /
           (static_cast<double>(rows) * (1 - even) * share);
  }
};

}  // namespace candor::detail
