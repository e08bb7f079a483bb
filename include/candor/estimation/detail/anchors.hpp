#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "candor/core/random.hpp"
#include "candor/estimation/label_shares.hpp"

// Anchors are the rows that a prior is surest belong to a class. They stand in for that class, so
// their labels show how it is labelled, however ill-calibrated the prior is.
namespace candor::detail {

/// The usual share of a class that are its anchors.
inline constexpr double anchor_share = 0.3;

CANDOR_NOINLINE inline void mark_anchors_of(Index j, MatrixView<const float> prior,
                                            const LabelShares& given, double share,
                                            MatrixView<float> marks) {
  // Ties are broken at random, since a file may be sorted by its labels.
  std::vector<std::tuple<float, std::uint32_t, Index>> ranked;
  ranked.reserve(given.labelled().size());
  double mass = 0;
  Random ties = random_for(Stream::anchor_ties, 0, j);
  for (const Index i : given.labelled()) {
    ranked.emplace_back(-prior(i, j), static_cast<std::uint32_t>(ties.bits()), i);
    mass += prior(i, j);
  }
  const auto end =
      ranked.begin() + std::min(static_cast<Index>(std::ceil(share * mass)), std::ssize(ranked));
  std::ranges::nth_element(ranked, end);
  std::for_each(ranked.begin(), end, [&](const auto& row) { marks(std::get<2>(row), j) = 1; });
}

/// An N x K table that is 1 where a row is among the top `share` of a class, and else 0.
template <class E>
Matrix<float> anchors_of(const E& executor, MatrixView<const float> prior, const LabelShares& given,
                         double share = anchor_share) {
  Matrix<float> marks(prior.rows(), prior.columns());
  executor.for_each(
      prior.columns(), [&](Index j) { mark_anchors_of(j, prior, given, share, marks); },
      16 * prior.rows());
  return marks;
}

}  // namespace candor::detail
