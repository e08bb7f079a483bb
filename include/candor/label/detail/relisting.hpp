#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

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
      if (chance >= least || k == canary || (labelled[row] != 0 && given.find(row, k) >= 0))
        continue;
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

/// Offers each list its row's favourite: a class, and the network's chance for it. The lists of the
/// `measured` and the `verified` rows stay.
template <class E>
void list_favourites(const E& executor, Relisting lists, TableView<E> favourites,
                     SortedRows measured, const std::vector<VerifiedRow>& verified) {
  const auto memory = staged(executor, verified);
  const VerifiedRow* known = memory.data();
  const Index count = std::ssize(verified);
  executor.for_each(
      favourites.rows(),
      [=] CANDOR_KERNEL(Index i) {
        const Index n = partition_point(count, [&](Index at) { return known[at].sample < i; });
        if (measured.contains(i) || (n < count && known[n].sample == i)) return;
        if (favourites(i, 0) < static_cast<float>(lists.canaries.classes))
          lists.admit(i, static_cast<Index>(favourites(i, 0)), favourites(i, 1));
      },
      lists.average.columns());
}

/// Makes each verified row's posterior sure of its label.
template <class E>
void give_verified_labels(const E& executor, const std::vector<VerifiedRow>& verified,
                          Relisting lists) {
  const auto memory = staged(executor, verified);
  const VerifiedRow* known = memory.data();
  executor.for_each(std::ssize(verified), [=] CANDOR_KERNEL(Index n) {
    const Index own = Columns{lists.lists}.column_of(known[n].sample, known[n].label);
    for (Index j = 0; j < lists.posterior.columns(); ++j)
      lists.posterior(known[n].sample, j) = j == own ? 1 : 0;
  });
}

}  // namespace candor::detail
