#pragma once

#include <string_view>
#include <utility>

#include "candor/core/concepts.hpp"
#include "candor/label/detail/candidate_weights.hpp"
#include "candor/label/detail/reweighting.hpp"
#include "candor/loss/detail/softmax.hpp"

namespace candor {
namespace detail {

struct ProdenRule {
  template <class Row, class Open, class Real>
  CANDOR_HOST_DEVICE static auto weights(Row& row, const Logits<Row>& logits, Open open,
                                         Real /*size*/) {
    const auto within = Softmax<Row>::over(row, logits, open, 1);
    return [=](const auto& j) { return within.p(j); };
  }
};

}  // namespace detail

/// The softmax of logits, or of log-probabilities, over each row's candidates alone.
///
/// A row with NaN or +inf, or whose candidates are all masked, gets NaN.
template <Executor E, MatrixLike Logits, MatrixLike Mask, MatrixLike Output>
void candidate_softmax(const E& executor, const Logits& logits, const Mask& candidates,
                       Output&& weights) {
  const auto scores = detail::input_matrix(logits);
  const auto mask = detail::input_matrix(candidates);
  const auto output = detail::output_matrix(weights);
  detail::check_reweighting(executor, "candidate_softmax", "logits", scores, mask, output);
  detail::reweight<detail::ProdenRule>(executor, scores, mask, output);
}

/// PRODEN (Lv et al. 2020): label weights on candidate sets, set by `candidate_softmax` after each
/// batch. `label_weights()` returns them.
template <class T = float, class Space = Host>
class Proden : public detail::CandidateWeights<Proden<T, Space>, T, Space> {
 public:
  static constexpr std::string_view name = "Proden";
  /// @cond
  using Rule = detail::ProdenRule;
  /// @endcond

  /// Without samples.
  Proden() = default;

  explicit Proden(CandidateSets candidates) : Proden::CandidateWeights{std::move(candidates)} {}

  template <Executor E>
  void update(const E& executor, VectorView<const Index, Space> ids,
              MatrixView<const T, Space> log_probabilities) {
    this->revise(executor, ids, log_probabilities);
  }
};

}  // namespace candor
