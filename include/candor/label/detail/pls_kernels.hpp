#pragma once

#include "candor/loss/detail/row_inputs.hpp"
#include "candor/math/exponential.hpp"

namespace candor::detail {

/// Moves each row of `memory` toward the clamped probabilities.
struct PlsMemoryKernel {
  static constexpr int arrays = 3;
  static constexpr double floor = 1e-4;

  MatrixView<const float> log_probabilities;
  double momentum;
  MatrixView<float> memory;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    using Real = typename Row::Real;
    const Logits<Row> log_q = load_logits(row, log_probabilities);
    auto q = row.array();
    const Real total = row.sum([&](const auto& j) {
      return q[j] = select(log_q.live(j), min(max(exp_bounded(log_q.z[j]), floor), 1 - floor), 0);
    });
    const Real gain = select(log_q.usable(), (1 - momentum) / total, not_a_number);
    auto kept = row.load(MatrixView<const float>{memory}, 0);
    row.each([&](const auto& j) { kept[j] = fma(kept[j], momentum, gain * q[j]); });
    row.store(memory, kept);
  }
};

/// Turns each row of `memory` into weights in proportion to its `power`, and gives their total.
struct CoverWeightKernel {
  static constexpr int arrays = 1;

  MatrixView<float> memory;
  double power;
  VectorView<float> totals;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    auto weights = row.load(MatrixView<const float>{memory}, 0);
    const auto top = row.max([&](const auto& j) { return weights[j]; });
    row.store(totals, row.sum([&](const auto& j) {
      const auto share = weights[j] / top;
      return weights[j] = power == 2 ? share * share : select(share < 1, pow(share, power), 1);
    }));
    row.store(memory, weights);
  }
};

struct ClassTotalKernel {
  static constexpr int arrays = 1;

  MatrixView<const float> log_probabilities;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row& row, const auto& add) const {
    const Logits<Row> log_q = load_logits(row, log_probabilities);
    add([&](const auto& j) { return select(log_q.usable(), exp_bounded(log_q.z[j]), 0); });
  }
};

}  // namespace candor::detail
