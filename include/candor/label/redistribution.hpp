#pragma once

#include <string_view>
#include <utility>

#include "candor/core/concepts.hpp"
#include "candor/label/detail/candidate_weights.hpp"
#include "candor/label/detail/reweighting.hpp"
#include "candor/math/exponential.hpp"

namespace candor {
namespace detail {

struct RedistributionRule {
  template <class Row, class Open, class Real>
  CANDOR_HOST_DEVICE static auto weights(Row& row, const Logits<Row>& log_p, Open open, Real size) {
    auto p = row.array();
    // Adding up what lies outside, rather than taking the inside from 1, cannot go below 0.
    const Real outside = row.sum([&](const auto& j) {
      p[j] = exp_bounded(log_p.z[j]);
      return select(open(j), 0, p[j]);
    });
    const Real share = outside / size;
    return [=](const auto& j) { return select(open(j), p[j] + share, 0); };
  }
};

}  // namespace detail

/// RobustPLL's closed form (Fuchs and Kalinke 2025): each candidate keeps its probability, and gets
/// an equal share of what lies outside the set. These weights are the nearest to p in squared
/// error.
///
/// A masked class is no candidate. A row with NaN, or with no candidate left, gets NaN.
template <Executor E, MatrixLike LogProbabilities, MatrixLike Mask, MatrixLike Output>
void redistribute(const E& executor, const LogProbabilities& log_probabilities,
                  const Mask& candidates, Output&& weights) {
  const auto log_p = detail::input_matrix(log_probabilities);
  const auto mask = detail::input_matrix(candidates);
  const auto output = detail::output_matrix(weights);
  detail::check_reweighting(executor, "redistribute", "log_probabilities", log_p, mask, output);
  check_log_probabilities(executor, "redistribute", log_p);
  detail::reweight<detail::RedistributionRule>(executor, log_p, mask, output);
}

/// Label weights on candidate sets, set by `redistribute` after each batch. `label_weights()`
/// returns them.
template <class T = float, class Space = Host>
class Redistribution : public detail::CandidateWeights<Redistribution<T, Space>, T, Space> {
 public:
  static constexpr std::string_view name = "Redistribution";
  /// @cond
  using Rule = detail::RedistributionRule;
  /// @endcond

  /// Without samples.
  Redistribution() = default;

  explicit Redistribution(CandidateSets candidates)
      : Redistribution::CandidateWeights{std::move(candidates)} {}

  template <Executor E>
  void update(const E& executor, VectorView<const Index, Space> ids,
              MatrixView<const T, Space> log_probabilities) {
    this->revise(executor, ids, log_probabilities);
  }
};

}  // namespace candor
