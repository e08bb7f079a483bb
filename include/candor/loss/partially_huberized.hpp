#pragma once

#include <cmath>

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// For `PartiallyHuberized`.
struct PartiallyHuberizedOptions {
  /// tau, above 0: the steepest slope in p.
  double tau = 10;
};

/// Cross-entropy, continued by its tangent below p = 1 / tau (Menon et al. 2020).
class PartiallyHuberized : public detail::SoftmaxLoss<PartiallyHuberized> {
 public:
  PartiallyHuberized() : PartiallyHuberized{PartiallyHuberizedOptions{}} {}
  explicit PartiallyHuberized(PartiallyHuberizedOptions options)
      : options_{options},
        log_tau_{
            std::log(detail::checked("PartiallyHuberized", "tau", options.tau, detail::positive))} {
  }

  [[nodiscard]] const PartiallyHuberizedOptions& options() const { return options_; }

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

 private:
  PartiallyHuberizedOptions options_;
  double log_tau_;
};

}  // namespace candor
