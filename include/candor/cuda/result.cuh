#pragma once

#include <cstddef>
#include <memory>

#include "candor/core/evaluation.hpp"
#include "candor/cuda/context.cuh"

namespace candor {

/// What `evaluate` and `step` return on a device: a `LossResult` in device memory, which `to_host`
/// reads. If a CUDA graph has captured the call, it holds the result of the latest replay. It can
/// be moved, but not copied.
template <class Terms>
class DeviceResult {
 public:
  /// The device address of the loss's value, for kernels of your own.
  [[nodiscard]] const double* device_value() const {
    return reinterpret_cast<const double*>(slot_.get());
  }

  /// @cond
  DeviceResult(const std::shared_ptr<detail::StreamContext>& context,
               Terms (*terms_of)(const detail::RowTotals&))
      : terms_of_{terms_of} {
    const bool capturing = context->is_capturing();
    slot_ = Slot{context->take_slot(capturing), {context, capturing}};
  }

  [[nodiscard]] detail::RowTotals* slot() const { return slot_.get(); }

  [[nodiscard]] LossResult<Terms> unpack(const detail::RowTotals& totals) const {
    LossResult<Terms> result{totals.statistics[0], terms_of_(totals), totals.count, totals.weight,
                             totals.non_finite_rows};
    if (!result.finite()) result.first_non_finite_row = totals.first_non_finite_row;
    return result;
  }
  /// @endcond

 private:
  static_assert(offsetof(detail::RowTotals, statistics) == 0);

  struct GiveBack {
    std::shared_ptr<detail::StreamContext> context;
    bool captured;

    /// A graph may write to its slot for as long as it lives, which only the user knows.
    void operator()(detail::RowTotals* slot) const {
      if (!captured) context->give_back(slot);
    }
  };

  using Slot = std::unique_ptr<detail::RowTotals, GiveBack>;

  Slot slot_{nullptr, {nullptr, false}};
  Terms (*terms_of_)(const detail::RowTotals&);
};

}  // namespace candor
