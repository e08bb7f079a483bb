#pragma once

#include <utility>

#include "candor/label/detail/candidate_weights.hpp"

namespace candor {

/// Candidate sets that never change, with targets that are uniform over each set.
template <class T = float>
class FixedCandidates : public detail::CandidateWeights<T> {
 public:
  explicit FixedCandidates(CandidateSets candidates)
      : detail::CandidateWeights<T>{"FixedCandidates", std::move(candidates)} {}
};

}  // namespace candor
