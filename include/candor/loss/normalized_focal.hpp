#pragma once

#include "candor/loss/detail/row_loss.hpp"
#include "candor/loss/focal.hpp"

namespace candor {

/// `Focal` at the target, over the sum of `Focal` at every class (Ma et al. 2020).
class NormalizedFocal : public detail::SoftmaxLoss<NormalizedFocal> {
 public:
  static constexpr int arrays = 3;

  NormalizedFocal() = default;
  explicit NormalizedFocal(FocalOptions options) : options_{options} {
    detail::checked("NormalizedFocal", "gamma", options.gamma, detail::non_negative);
  }

  [[nodiscard]] const FocalOptions& options() const { return options_; }

  template <class Row, class Known>
  CANDOR_HOST_DEVICE auto term(Row& row, const detail::Softmax<Row>& softmax,
                               const Known& truth) const {
    return detail::normalized(row, softmax, truth.target,
                              detail::focal_function<typename Row::Real>(options_));
  }

 private:
  FocalOptions options_;
};

}  // namespace candor
