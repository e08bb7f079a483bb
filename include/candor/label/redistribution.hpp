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

/// Moves each row's probability onto its candidates: each keeps its own, and gets an equal share of
/// what lies outside the set. Of all distributions on the set, this is the nearest in squared error
/// (Fuchs and Kalinke 2025).
///
/// All three matrices are B x K, and `candidates` is a mask. A class with the log-probability -inf
/// is no candidate. A row with NaN, or with no candidate left, gets NaN.
/// @code
/// candor::log_probabilities(candor::par, method.loss(), logits, logits);
/// candor::Matrix<float> weights(samples, K);  // Here the batch is the whole data set.
/// candor::redistribute(candor::par, logits, candidates.mask(), weights);
/// @endcode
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

/// The label updater of `robust_pll`, for candidate sets. A sample's target starts uniform on its
/// set, and after each step on it is set by `redistribute`. `label_weights()` returns the targets,
/// as for `Proden`.
/// @code
/// candor::Supervisor method{candor::CrossEntropy{}, candor::Redistribution{candidates}};
/// @endcode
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

  /// Replaces the targets of the samples `ids`, from their B x K log-probabilities.
  template <Executor E>
  void update(const E& executor, VectorView<const Index, Space> ids,
              MatrixView<const T, Space> log_probabilities) {
    this->revise(executor, ids, log_probabilities);
  }
};

}  // namespace candor
