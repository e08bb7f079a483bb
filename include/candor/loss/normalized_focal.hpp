#pragma once

#include "candor/loss/detail/row_loss.hpp"
#include "candor/loss/focal.hpp"

namespace candor {

/// The `Focal` loss of the target, divided by the sum of the focal losses of all K classes. For a
/// label it lies in [0, 1], which limits the effect of a wrong one (Ma et al. 2020).
/// @code
/// candor::evaluate(candor::par, candor::NormalizedFocal{{.gamma = 2}}, logits, labels, gradient);
/// @endcode
class NormalizedFocal : public detail::SoftmaxLoss<NormalizedFocal> {
 public:
  /// @cond
  static constexpr int arrays = 3;
  /// @endcond

  NormalizedFocal() = default;
  explicit NormalizedFocal(FocalOptions options) : options_{options} {
    detail::checked("NormalizedFocal", "gamma", options.gamma, detail::non_negative);
  }

  [[nodiscard]] const FocalOptions& options() const { return options_; }

  /// @cond
  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    return detail::normalized(row, softmax, truth.target,
                              detail::focal_function<typename Row::Real>(options_));
  }
  /// @endcond

 private:
  FocalOptions options_;
};

}  // namespace candor
