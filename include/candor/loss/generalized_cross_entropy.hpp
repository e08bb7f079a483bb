#pragma once

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// For `GeneralizedCrossEntropy`.
struct GeneralizedCrossEntropyOptions {
  /// q, in (0, 1]: near 0 the loss is cross-entropy, and at 1 half the mean absolute error.
  double q = 0.7;
};

/// A loss between cross-entropy, which learns fast, and the mean absolute error, which resists
/// wrong labels. With p the softmax and t the target, a row's loss is (Zhang and Sabuncu 2018)
///
///     sum t_j (1 - p_j^q) / q
///
/// @code
/// const candor::GeneralizedCrossEntropy loss{{.q = 0.5}};
/// candor::evaluate(candor::par, loss, logits, labels, gradient);
/// @endcode
class GeneralizedCrossEntropy : public detail::SoftmaxLoss<GeneralizedCrossEntropy> {
 public:
  GeneralizedCrossEntropy() = default;
  explicit GeneralizedCrossEntropy(GeneralizedCrossEntropyOptions options) : options_{options} {
    detail::checked("GeneralizedCrossEntropy", "q", options.q, detail::positive_fraction);
  }

  [[nodiscard]] const GeneralizedCrossEntropyOptions& options() const { return options_; }

  /// @cond
  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    const typename Row::Real q = options_.q;
    const typename Row::Real inverse = 1 / options_.q;
    return detail::expectation(row, softmax, truth.target, [=](const auto& x) {
      return ValueAndSlope{-expm1(q * x.log_p) * inverse, -exp(q * x.log_p)};
    });
  }
  /// @endcond

 private:
  GeneralizedCrossEntropyOptions options_;
};

}  // namespace candor
