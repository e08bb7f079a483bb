#pragma once

#include <algorithm>
#include <cstdint>

#include "candor/estimation/label_shares.hpp"
#include "candor/label/detail/canaries.hpp"

// How the shortlists of `Consensus` follow its network.
namespace candor::detail {

/// Changes a list, and the tables that go with it.
struct Relisting {
  MatrixView<std::int32_t> lists;
  MatrixView<float> held_out;
  MatrixView<float> average;
  /// It may be empty.
  MatrixView<float> posterior;
  SetsView given;
  const std::uint8_t* labelled;
  Canaries canaries;

  /// Lists a class in place of the least likely one, unless the network gave it less than that has.
  /// Labels and canaries stay. Without a `predicted` chance, it is listed in any case.
  CANDOR_HOST_DEVICE void admit(Index row, Index label, float predicted = -1) const {
    const Index rest = lists.columns();
    const Index canary = canaries.of(row);
    Index place = -1;
    float least = predicted < 0 ? 2 : predicted;
    for (Index j = 0; j < rest; ++j) {
      const Index k = lists(row, j);
      if (k == label) return;
      const float chance = std::max(held_out(row, j), average(row, j));
      if (chance >= least || k == canary || (labelled[row] != 0 && given.find(row, k) >= 0)) continue;
      place = j;
      least = chance;
    }
    if (place < 0) return;
    lists(row, place) = static_cast<std::int32_t>(label);
    const auto take_from_rest = [&](MatrixView<float> table, float wanted) {
      const float even = table(row, rest) / static_cast<float>(canaries.classes - rest);
      const float own = std::clamp(wanted, even, table(row, rest));
      table(row, rest) = std::min(table(row, rest) - own + table(row, place), 1.0F);
      table(row, place) = own;
    };
    take_from_rest(held_out, 0);
    take_from_rest(average, predicted);
    if (!posterior.empty()) take_from_rest(posterior, 0);
  }
};

}  // namespace candor::detail
