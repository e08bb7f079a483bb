#pragma once

#include <array>

#include "candor/loss/detail/row_inputs.hpp"
#include "candor/loss/detail/softmax.hpp"

namespace candor {

/// f(p) at one class, and its derivative with respect to log p, which is p f'(p).
template <class Value, class Slope = Value>
struct ValueAndSlope {
  Value value;
  Slope slope;
};

template <class Value, class Slope>
ValueAndSlope(Value, Slope) -> ValueAndSlope<Value, Slope>;

namespace detail {

/// A row's function of a softmax. `slope(j)` is its derivative with respect to log p_j, computed
/// when asked for, so that terms combine without a pass over the classes.
template <class Real, class Slope>
struct Term {
  Real value;
  Real total_slope;
  Slope slope;

  /// The derivative with respect to the softmax's input.
  [[nodiscard]] CANDOR_HOST_DEVICE Real gradient(const auto& softmax, const auto& j) const {
    return fma(softmax.power[j], -total_slope * softmax.inverse_total, slope(j));
  }
};

template <class Real, class Slope>
CANDOR_HOST_DEVICE Term<Real, Slope> make_term(Real value, Real total_slope, const Slope& slope) {
  return {value, total_slope, slope};
}

template <class Real, class A, class B>
CANDOR_HOST_DEVICE auto operator+(const Term<Real, A>& a, const Term<Real, B>& b) {
  return make_term(a.value + b.value, a.total_slope + b.total_slope,
                   [f = a.slope, g = b.slope](const auto& j) { return f(j) + g(j); });
}

/// `weight` times a term; 0 for the weight 0, even if the term is not finite.
template <class Real, class Slope>
CANDOR_HOST_DEVICE auto weighted(std::type_identity_t<Real> weight, const Term<Real, Slope>& term) {
  const auto times = [=](Real x) { return select(weight == 0, 0, weight * x); };
  return make_term(times(term.value), times(term.total_slope),
                   [times, f = term.slope](const auto& j) { return times(f(j)); });
}

/// `top` over `bottom`, with 0 / 0 = 0.
template <class Real, class A, class B>
CANDOR_HOST_DEVICE auto quotient(const Term<Real, A>& top, const Term<Real, B>& bottom) {
  const Real inverse = select(bottom.value == 0, 0, 1 / bottom.value);
  const Real value = top.value * inverse;
  const auto derive = [=](Real of_top, Real of_bottom) {
    return fma(value, -of_bottom, of_top) * inverse;
  };
  return make_term(
      value, derive(top.total_slope, bottom.total_slope),
      [derive, f = top.slope, g = bottom.slope](const auto& j) { return derive(f(j), g(j)); });
}

/// The sum of t_j f(p_j), where `f` maps a `Probability` to a `ValueAndSlope`. It takes one array.
template <class Row, class Target, class F>
CANDOR_HOST_DEVICE auto expectation(Row& row, const Softmax<Row>& softmax, const Target& target,
                                    F f) {
  using Real = typename Row::Real;
  auto slopes = row.array();
  const auto [value, total_slope] = row.sums([&](const auto& j) {
    const auto point = f(softmax.at(softmax.logits.z[j], softmax.power[j]));
    const Real slope = target.times(j, point.slope);
    const Real share = target.times(j, point.value);
    slopes[j] = slope;
    return std::array{share, slope};
  });
  return make_term(value, total_slope, [=](const auto& j) -> Real { return slopes[j]; });
}

/// For a plain label `f` runs once a row, so a costly one is as fast as cross-entropy.
template <class Row, class Real, class F>
CANDOR_HOST_DEVICE auto expectation(Row& row, const Softmax<Row>& softmax,
                                    const OneHot<Real>& target, F f) {
  const auto point = f(
      softmax.at(row.pick(softmax.logits.z, target.label), row.pick(softmax.power, target.label)));
  const Real slope = point.slope;
  return make_term<Real>(point.value, slope,
                         [=](const auto& j) { return select(target.holds(j), slope, 0); });
}

/// The expectation of `f` over its sum at every class. It takes two arrays.
template <class Row, class Target, class F>
CANDOR_HOST_DEVICE auto normalized(Row& row, const Softmax<Row>& softmax, const Target& target,
                                   F f) {
  const auto own = expectation(row, softmax, target, f);
  return quotient(own, expectation(row, softmax, EveryClass<Row>{softmax.logits}, f));
}

/// -log of the probability of the classes where `keep(j)` holds. It takes two arrays.
template <class Row, class Keep>
CANDOR_HOST_DEVICE auto surprise_of_set(Row& row, const Softmax<Row>& softmax, Keep keep) {
  using Real = typename Row::Real;
  const Softmax<Row> within = softmax.restricted(row, keep);
  const Real surprise = -softmax.log_of(within.logits.peak) - within.log_total;
  return make_term<Real>(select(within.logits.usable(), max(surprise, 0), infinity), -1,
                         [power = within.power, factor = -within.inverse_total](const auto& j) {
                           return factor * power[j];
                         });
}

/// -log p, the function behind cross-entropy.
struct Surprise {
  template <class Real>
  CANDOR_HOST_DEVICE ValueAndSlope<Real> operator()(const Probability<Real>& x) const {
    return {-x.log_p, -1};
  }
};

}  // namespace detail
}  // namespace candor
