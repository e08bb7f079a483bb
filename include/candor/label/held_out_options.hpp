#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "candor/core/on_progress.hpp"
#include "candor/estimation/neighbour_predictor.hpp"

namespace candor {

/// For `held_out_probabilities` and `fit_evidence`.
struct HeldOutOptions {
  /// At least 1: how many neighbours vote.
  Index k = NeighbourPredictorOptions{}.k;
  /// At least 1: how often the predictors are fitted, each time to the posteriors of the last.
  /// Without it, that is 6 times, but once for a large data set.
  std::optional<Index> rounds{};
  /// Empty, or a number for each row, such as its patient's. Rows with the same number do not vouch
  /// for each other.
  std::vector<Index> groups{};
  std::uint64_t seed = 0;
  /// At least 1: the most centres of the kernel model. Each takes 4 bytes a row. Without it there
  /// are 1,000, but fewer for a large data set.
  std::optional<Index> centres{};
  /// Is called with the share of the rounds that is done.
  OnProgress on_progress{};
  /// At least 2: how many classes each row keeps beside its labels, while the others share its
  /// rest. Without it, that is all of them, but 30 if the classes are many.
  std::optional<Index> kept_classes{};
};

}  // namespace candor
