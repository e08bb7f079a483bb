#pragma once

#include <cmath>

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// For `PartiallyHuberized`.
struct PartiallyHuberizedOptions {
  /// Above 0: the largest slope of the loss as a function of the label's probability.
  double tau = 10;
};

/// Cross-entropy with a limited slope, so that a label which the network finds very unlikely has
/// little effect. With p the label's probability, the loss is -log p from p = 1 / tau on, and the
/// tangent 1 + log tau - tau p below that (Menon et al. 2020).
/// @code
/// const candor::PartiallyHuberized loss{{.tau = 5}};
/// candor::evaluate(candor::par, loss, logits, labels, gradient);
/// @endcode
class PartiallyHuberized : public detail::SoftmaxLoss<PartiallyHuberized> {
 public:
  PartiallyHuberized() : PartiallyHuberized{PartiallyHuberizedOptions{}} {}
  explicit PartiallyHuberized(PartiallyHuberizedOptions options)
      : options_{options},
        log_tau_{
            std::log(detail::checked("PartiallyHuberized", "tau", options.tau, detail::positive))} {
  }

  [[nodiscard]] const PartiallyHuberizedOptions& options() const { return options_; }

  /// @cond
  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    const typename Row::Real tau = options_.tau;
    const typename Row::Real intercept = 1 + log_tau_;
    return detail::expectation(row, softmax, truth.target, [=](const auto& x) {
      const auto scaled = tau * x.p;
      return ValueAndSlope{select(scaled >= 1, -x.log_p, intercept - scaled), -min(scaled, 1)};
    });
  }
  /// @endcond

 private:
  PartiallyHuberizedOptions options_;
  double log_tau_;
};

}  // namespace candor
