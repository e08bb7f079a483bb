#pragma once

#include <cmath>

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// For `ReverseCrossEntropy`.
struct ReverseCrossEntropyOptions {
  /// In (0, 1]: targets below it are raised to it before the logarithm.
  double floor = 1e-4;
};

/// Cross-entropy with the prediction and the target swapped. It is bounded, and usually added to
/// another loss, as in `symmetric_cross_entropy`. With p the softmax and t the target, a row's loss
/// is (Wang et al. 2019)
///
///     -sum p_j log max(t_j, floor)
///
/// @code
/// candor::evaluate(candor::par, candor::ReverseCrossEntropy{}, logits, labels, gradient);
/// @endcode
class ReverseCrossEntropy : public detail::SoftmaxLoss<ReverseCrossEntropy> {
 public:
  ReverseCrossEntropy() : ReverseCrossEntropy{ReverseCrossEntropyOptions{}} {}
  explicit ReverseCrossEntropy(ReverseCrossEntropyOptions options)
      : options_{options},
        log_floor_{std::log(detail::checked("ReverseCrossEntropy", "floor", options.floor,
                                            detail::positive_fraction))} {}

  [[nodiscard]] const ReverseCrossEntropyOptions& options() const { return options_; }

  /// @cond
  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    using Real = typename Row::Real;
    const Real log_floor = log_floor_;
    auto shares = row.array();
    const Real value = row.sum([&](const auto& j) {
      return shares[j] = -softmax.p(j) * max(log_at(truth.target, j), log_floor);
    });
    // Linear in p, so each class's share is its slope too.
    return detail::make_term(value, value, [=](const auto& j) -> Real { return shares[j]; });
  }
  /// @endcond

 private:
  template <class Real>
  CANDOR_HOST_DEVICE static Real log_at(const detail::OneHot<Real>& target, const auto& j) {
    return select(target.holds(j), 0, -detail::infinity);
  }

  template <class Array>
  CANDOR_HOST_DEVICE static auto log_at(const detail::Dense<Array>& target, const auto& j) {
    return log(target[j]);
  }

  ReverseCrossEntropyOptions options_;
  double log_floor_;
};

}  // namespace candor
