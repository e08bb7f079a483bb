#pragma once

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// The L1 distance between the softmax and a one-hot label. It resists wrong labels, but learns
/// slowly. With p the softmax and t the target, a row's loss is (Ghosh et al. 2017)
///
///     2 sum t_j (1 - p_j)
///
/// @code
/// candor::evaluate(candor::par, candor::MeanAbsoluteError{}, logits, labels, gradient);
/// @endcode
class MeanAbsoluteError : public detail::SoftmaxLoss<MeanAbsoluteError> {
 public:
  /// @cond
  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    return detail::expectation(row, softmax, truth.target, [](const auto& x) {
      return ValueAndSlope{2 * x.complement, -2 * x.p};
    });
  }
  /// @endcond
};

}  // namespace candor
