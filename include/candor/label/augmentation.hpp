#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "candor/core/candidate_sets.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/value_checks.hpp"

namespace candor {

/// For `augment_candidates`.
struct AugmentationOptions {
  /// In [0, 1]: a predicted class joins its set if its probability is above this.
  double threshold = 0.45;
};

/// The sets, each with its row's predicted class if the network is sure enough of it. That lets a
/// true class back in which the given set misses.
template <Executor E, VectorLike Predicted, VectorLike Confidence>
CandidateSets augment_candidates(const E& /*executor*/, const CandidateSets& candidates,
                                 const Predicted& predicted, const Confidence& confidence,
                                 AugmentationOptions options = {}) {
  constexpr std::string_view where = "augment_candidates";
  const auto labels = detail::input_vector(predicted);
  const auto probabilities = detail::input_vector(confidence);
  detail::checked(where, "threshold", options.threshold, detail::unit_interval);
  detail::check_size(where, "predicted", labels, candidates.samples());
  detail::check_size(where, "confidence", probabilities, candidates.samples());
  detail::check_indices(where, "predicted", labels, candidates.classes());
  detail::check_values(where, "confidence", probabilities, detail::unit_interval);

  CandidateSets result{candidates.classes()};
  std::vector<std::int32_t> set;
  for (Index i = 0; i < candidates.samples(); ++i) {
    set.assign(candidates[i].begin(), candidates[i].end());
    if (static_cast<double>(probabilities[i]) > options.threshold) {
      set.push_back(static_cast<std::int32_t>(labels[i]));
    }
    result.push_back(set);
  }
  return result;
}

}  // namespace candor
