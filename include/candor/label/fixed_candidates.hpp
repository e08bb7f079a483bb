#pragma once

#include <string_view>
#include <utility>

#include "candor/label/detail/candidate_weights.hpp"

namespace candor {

/// Candidate sets that never change, with targets that are uniform over each set.
template <class T = float, class Space = Host>
class FixedCandidates : public detail::CandidateWeights<FixedCandidates<T, Space>, T, Space> {
 public:
  static constexpr std::string_view name = "FixedCandidates";

  /// Without samples.
  FixedCandidates() = default;

  explicit FixedCandidates(CandidateSets candidates)
      : FixedCandidates::CandidateWeights{std::move(candidates)} {}
};

}  // namespace candor
