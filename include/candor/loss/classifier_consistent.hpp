#pragma once

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// A loss for candidate sets: minus the logarithm of the total probability of a row's candidates.
/// For a set of one it is cross-entropy. It is the method CC of Feng et al. 2020.
/// @code
/// const candor::Matrix<std::uint8_t> mask{{1, 0, 1}, {0, 1, 0}};  // two rows, three classes
/// candor::evaluate(candor::par, candor::ClassifierConsistent{}, logits, mask, gradient);
/// @endcode
class ClassifierConsistent : public detail::SoftmaxLoss<ClassifierConsistent> {
 public:
  static constexpr Field needs = Field::candidates;
  /// @cond
  static constexpr int arrays = 3;

  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    return detail::surprise_of_set(row, softmax,
                                   [&](const auto& j) { return truth.candidates.holds(j); });
  }
  /// @endcond
};

}  // namespace candor
