#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "candor/core/random.hpp"
#include "candor/estimation/detail/tables.hpp"
#include "candor/estimation/row_groups.hpp"
#include "candor/label/detail/validation_rows.hpp"

namespace candor::detail {

/// A random class for each sample, of which its target holds a little. A network can reproduce that
/// only by memorising.
struct Canaries {
  static constexpr float share = 0.05F;

  std::uint64_t seed;
  /// Samples with the same key have the same canary.
  const Index* keys;
  Index classes;

  /// The samples of a small group share theirs. What a large group has in common, a network can
  /// learn without memorising.
  static std::vector<Index> keys_for(const RowGroups& groups) {
    constexpr std::size_t largest_group = 32;
    std::vector<Index> result(groups.ids().size());
    for (Index i = 0; i < groups.rows(); ++i) {
      const std::span<const Index> group = groups[groups.of(i)];
      VectorView{result}[i] = group.size() <= largest_group ? group.front() : i;
    }
    return result;
  }

  [[nodiscard]] constexpr Index of(Index sample) const {
    return random_for(Stream::canaries, seed, keys[sample]).below(classes);
  }
};

/// The slope of the predictions on the canaries, over all rows but the `unseen` ones. What the
/// posteriors explain of them is taken out first, which only makes it less noisy.
template <class E>
double memorisation(const E& executor, Canaries canaries, TableView<E> predicted,
                    TableView<E> posterior, SortedRows unseen, Columns columns = {}) {
  const Index rows = posterior.rows() - unseen.rows.size();
  if (rows <= 0 || canaries.classes == 1) return 0;
  const double even = 1 / static_cast<double>(canaries.classes);
  const auto [product, square, predicted_at_canaries, posterior_at_canaries] =
      executor.reduce(posterior.rows(), posterior.columns(), std::array<double, 4>{}, AddEach{},
                      [=] CANDOR_KERNEL(Index i) {
                        std::array<double, 4> sums{};
                        if (unseen.contains(i)) return sums;
                        const Index canary = columns.column_of(i, canaries.of(i));
                        for (Index j = 0; j < posterior.columns(); ++j) {
                          const auto size = static_cast<double>(columns.size_of(j));
                          const double by_network = predicted(i, j) - size * even;
                          const double by_posterior = posterior(i, j) - size * even;
                          const double each = size > 1 ? 1 / size : 1;
                          sums[0] += each * by_network * by_posterior;
                          sums[1] += each * by_posterior * by_posterior;
                          if (j != canary) continue;
                          sums[2] = each * by_network;
                          sums[3] = each * by_posterior;
                        }
                        return sums;
                      });
  return (predicted_at_canaries - product / (square + 1e-9) * posterior_at_canaries) /
         (static_cast<double>(rows) * (1 - even) * Canaries::share);
}

}  // namespace candor::detail
