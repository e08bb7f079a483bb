#pragma once

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// For `Focal` and `NormalizedFocal`.
struct FocalOptions {
  /// At least 0: how strongly rows that are already fitted are weighted down. At 0 they are not.
  double gamma = 0.5;
  /// Treats (1 - p)^gamma as a constant in the gradient, as the authors of sparse regularisation
  /// do.
  bool detach_weight = false;
};

namespace detail {

/// -(1 - p)^gamma log p.
template <class Real>
CANDOR_HOST_DEVICE auto focal_function(FocalOptions options) {
  const Real gamma = options.gamma;
  const Real through_weight = options.detach_weight ? 0 : options.gamma;
  return [=](const Probability<Real>& x) {
    const Real weight = pow(x.complement, gamma);
    // -log p / (1 - p) tends to 1 as p does.
    const Real ratio = select(x.complement > 0, -x.log_p / x.complement, 1);
    return ValueAndSlope{-weight * x.log_p, -weight * fma(through_weight, x.p * ratio, 1)};
  };
}

}  // namespace detail

/// The focal loss: cross-entropy with less weight on the rows that the network already fits. With p
/// the softmax and t the target, a row's loss is (Lin et al. 2017)
///
///     -sum t_j (1 - p_j)^gamma log p_j
///
/// @code
/// candor::evaluate(candor::par, candor::Focal{{.gamma = 2}}, logits, labels, gradient);
/// @endcode
class Focal : public detail::SoftmaxLoss<Focal> {
 public:
  Focal() = default;
  explicit Focal(FocalOptions options) : options_{options} {
    detail::checked("Focal", "gamma", options.gamma, detail::non_negative);
  }

  [[nodiscard]] const FocalOptions& options() const { return options_; }

  /// @cond
  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    return detail::expectation(row, softmax, truth.target,
                               detail::focal_function<typename Row::Real>(options_));
  }
  /// @endcond

 private:
  FocalOptions options_;
};

}  // namespace candor
