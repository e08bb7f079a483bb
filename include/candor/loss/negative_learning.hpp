#pragma once

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// The loss for complementary labels, which name a class that a row is *not*. It lowers that
/// class's probability. With p the softmax and t the target, a row's loss is (Kim et al. 2019)
///
///     -sum t_j log(1 - p_j)
///
/// @code
/// const std::vector<int> is_not{3, 0, 7};  // for a batch of three rows
/// candor::evaluate(candor::par, candor::NegativeLearning{}, logits, is_not, gradient);
/// @endcode
class NegativeLearning : public detail::SoftmaxLoss<NegativeLearning> {
 public:
  static constexpr Field needs = Field::targets | Field::complementary;
  /// @cond
  static constexpr int arrays = 4;

  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    using Real = typename Row::Real;
    // 1 - p can underflow for one class at most. There it is taken as the others' probability.
    constexpr double dominant = 0.75;
    const auto minor = detail::expectation(row, softmax, truth.target, [](const auto& x) {
      return ValueAndSlope{select(x.p <= dominant, -detail::log1p_bounded(-x.p), 0),
                           select(x.p <= dominant, x.p / x.complement, 0)};
    });
    const auto is_minor = [=](const auto& j) { return softmax.p(j) <= dominant; };
    const Real weight =
        row.sum([&](const auto& j) { return select(is_minor(j), 0, truth.target[j]); });
    return minor + detail::weighted(weight, detail::surprise_of_set(row, softmax, is_minor));
  }
  /// @endcond
};

}  // namespace candor
