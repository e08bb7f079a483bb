#pragma once

#include "candor/core/view.hpp"
#include "candor/math/lanes.hpp"

// What a formula sees of one row. cpu/row.hpp describes the row interface.
namespace candor::detail {

/// A class whose logit is -inf is masked. Padding is masked too, so formulas have no tails.
CANDOR_HOST_DEVICE auto is_live(auto logit) { return logit > -infinity; }

template <class Row>
struct Logits {
  using Real = typename Row::Real;

  typename Row::Array z;
  /// The largest logit. It is not finite if the row holds NaN or +inf, or has no class left.
  Real peak;

  [[nodiscard]] CANDOR_HOST_DEVICE auto live(const auto& j) const { return is_live(z[j]); }
  [[nodiscard]] CANDOR_HOST_DEVICE auto usable() const { return is_finite(peak); }
};

template <class Row, class View>
CANDOR_HOST_DEVICE Logits<Row> load_logits(Row& row, const View& logits) {
  const auto z = row.load(logits, -infinity);
  return {z, row.max([&](const auto& j) { return min(z[j], infinity); })};
}

/// A plain label, as a target or as a candidate set.
template <class Real>
struct OneHot {
  Real label;

  [[nodiscard]] CANDOR_HOST_DEVICE auto holds(const auto& j) const { return j.number == label; }
  CANDOR_HOST_DEVICE Real operator[](const auto& j) const { return select(holds(j), 1, 0); }
};

/// A soft target or a candidate mask.
template <class Array>
struct Dense {
  Array weights;

  [[nodiscard]] CANDOR_HOST_DEVICE auto holds(const auto& j) const { return weights[j] > 0; }
  CANDOR_HOST_DEVICE auto operator[](const auto& j) const { return weights[j]; }

  /// The class's weight times `x`; 0 for the weight 0, even if `x` is not finite.
  [[nodiscard]] CANDOR_HOST_DEVICE auto times(const auto& j, auto x) const {
    return select(holds(j), weights[j] * x, 0);
  }
};

/// The weight 1 on every class that is not masked.
template <class Row>
struct EveryClass {
  const Logits<Row>& logits;

  [[nodiscard]] CANDOR_HOST_DEVICE auto times(const auto& j, auto x) const {
    return select(logits.live(j), x, 0);
  }
};

/// Stands for a field that the loss does not need.
struct Unused {};

template <class Target, class CandidateSet>
struct Truth {
  Target target;
  CandidateSet candidates;
};

template <class Row, class T>
CANDOR_HOST_DEVICE auto load_dense(Row& row, const MatrixView<const T>& weights,
                                   const Index* order = nullptr) {
  return Dense<typename Row::Array>{row.load(weights, 0, order)};
}

}  // namespace candor::detail
