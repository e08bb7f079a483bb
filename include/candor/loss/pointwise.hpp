#pragma once

#include <utility>

#include "candor/loss/detail/row_loss.hpp"

namespace candor {

/// Makes a loss of your own function f of one probability. With p the softmax and t the target, a
/// row's loss is sum t_j f(p_j). It is fused and vectorised like the built-in losses.
///
/// `Function` takes p and log p as `math::Lanes`. It returns f(p) and its derivative with respect
/// to log p, which is p times df/dp. It may run on any thread, and on classes whose target is 0,
/// where its result is dropped.
/// @code
/// const candor::Pointwise poly{[](auto p, auto log_p) {
///   return candor::ValueAndSlope{1 - p - log_p, -p - 1};
/// }};
/// candor::evaluate(candor::par, poly, logits, labels, gradient);
/// @endcode
template <class Function>
class Pointwise : public detail::SoftmaxLoss<Pointwise<Function>> {
 public:
  explicit Pointwise(Function function) : function_{std::move(function)} {}

  /// @cond
  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    return detail::expectation(row, softmax, truth.target,
                               [&](const auto& x) { return function_(x.p, x.log_p); });
  }
  /// @endcond

 private:
  Function function_;
};

}  // namespace candor
