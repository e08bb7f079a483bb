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

/// Writes the softmax of each row of `logits` over its candidates alone, and 0 for the other
/// classes. All three matrices are B x K. `candidates` is a mask with a non-zero entry in each row,
/// and `logits` may be log-probabilities. A row with NaN or +inf, or whose candidates all have the
/// logit -inf, gets NaN.
/// @code
/// candor::Matrix<float> weights(samples, K);  // Here the batch is the whole data set.
/// candor::candidate_softmax(candor::par, logits, candidates.mask(), weights);
/// @endcode
template <Executor E, MatrixLike Logits, MatrixLike Mask, MatrixLike Output>
void candidate_softmax(const E& executor, const Logits& logits, const Mask& candidates,
                       Output&& weights) {
  const auto scores = detail::input_matrix(logits);
  const auto mask = detail::input_matrix(candidates);
  const auto output = detail::output_matrix(weights);
  detail::check_reweighting(executor, "candidate_softmax", "logits", scores, mask, output);
  detail::reweight<detail::ProdenRule>(executor, scores, mask, output);
}

/// The label updater of `proden`, for candidate sets. A sample's target starts uniform on its set,
/// and after each step on it becomes the `candidate_softmax` of its logits (Lv et al. 2020).
/// `label_weights()` returns the targets as an N x K matrix, and `label_weights(sample)` those of
/// one sample's candidates.
/// @code
/// candor::Supervisor method{candor::Focal{}, candor::Proden{candidates}};
/// const candor::Matrix<float> learned = method.updater().label_weights();
/// @endcode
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

  /// Replaces the targets of the samples `ids`, from their B x K log-probabilities.
  template <Executor E>
  void update(const E& executor, VectorView<const Index, Space> ids,
              MatrixView<const T, Space> log_probabilities) {
    this->revise(executor, ids, log_probabilities);
  }
};

}  // namespace candor
