#pragma once

#include <string_view>
#include <utility>

#include "candor/label/detail/candidate_weights.hpp"

namespace candor {

/// A label updater for candidate sets that never change. It gives a batch its sets, and targets
/// that are uniform on each set.
/// @code
/// candor::Supervisor method{candor::ClassifierConsistent{}, candor::FixedCandidates{candidates}};
/// @endcode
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
