#pragma once

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// The cross-entropy of the target, divided by the sum of the cross-entropies of all K classes. For
/// a label it lies in [0, 1], which limits the effect of a wrong one. Alone it tends to underfit,
/// so see `active_passive_loss`. With p the softmax and t the target, a row's loss is (Ma et al.
/// 2020)
///
///     sum t_j log p_j / sum log p_j
///
/// @code
/// candor::evaluate(candor::par, candor::NormalizedCrossEntropy{}, logits, labels, gradient);
/// @endcode
class NormalizedCrossEntropy : public detail::SoftmaxLoss<NormalizedCrossEntropy> {
 public:
  /// @cond
  static constexpr int arrays = 3;

  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    return detail::normalized(row, softmax, truth.target, detail::Surprise{});
  }
  /// @endcond
};

}  // namespace candor
