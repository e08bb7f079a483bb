#pragma once

#include <array>

#include "candor/loss/detail/row_inputs.hpp"
#include "candor/math/exponential.hpp"

namespace candor::detail {

/// One class's probability in three forms, each accurate where the others round.
template <class Real>
struct Probability {
  Real p;
  Real log_p;
  Real complement;
};

/// softmax(scale * z) of a row, for a positive scale. It takes one array.
template <class Row>
struct Softmax {
  using Real = typename Row::Real;

  Logits<Row> logits;
  Real scale;
  /// exp(scale * (z - peak)), whose total is 1 + rest.
  typename Row::Array power;
  Real rest;
  Real inverse_total;
  Real log_total;

  CANDOR_HOST_DEVICE Softmax(Row& row, const Logits<Row>& row_logits, Real row_scale = 1)
      : logits{row_logits}, scale{row_scale}, power{row.array()} {
    const auto [total, below] = row.sums([&](const auto& j) {
      const Real shifted = (logits.z[j] - logits.peak) * scale;
      const Real value = exp_non_positive(shifted);
      power[j] = value;
      return std::array{value, select(shifted < 0, value, 0)};
    });
    // Leaving the peak out keeps 1 - p and log p accurate when one class has nearly everything.
    rest = select(total < 2, below, total - 1);
    inverse_total = 1 / (1 + rest);
    log_total = log1p_bounded(rest);
  }

  [[nodiscard]] CANDOR_HOST_DEVICE Real p(const auto& j) const { return power[j] * inverse_total; }
  [[nodiscard]] CANDOR_HOST_DEVICE Real log_p(const auto& j) const { return log_of(logits.z[j]); }

  [[nodiscard]] CANDOR_HOST_DEVICE Real log_p_of(const Row& row, Real number) const {
    return log_of(row.pick(logits.z, number));
  }

  [[nodiscard]] CANDOR_HOST_DEVICE Real log_of(Real logit) const {
    return fma(logit - logits.peak, scale, -log_total);
  }

  [[nodiscard]] CANDOR_HOST_DEVICE Probability<Real> at(Real logit, Real its_power) const {
    const Real probability = its_power * inverse_total;
    return {probability, log_of(logit),
            select(logit == logits.peak, rest * inverse_total, 1 - probability)};
  }

  /// The softmax over the classes where `keep(j)` holds. It takes two arrays.
  template <class Keep>
  [[nodiscard]] CANDOR_HOST_DEVICE Softmax restricted(Row& row, Keep keep) const {
    return over(row, logits, keep, scale);
  }

  template <class Keep>
  CANDOR_HOST_DEVICE static Softmax over(Row& row, const Logits<Row>& all, Keep keep, Real scale) {
    auto z = row.array();
    const Real peak =
        row.max([&](const auto& j) { return z[j] = select(keep(j), all.z[j], -infinity); });
    return {row, {z, peak}, scale};
  }
};

}  // namespace candor::detail
