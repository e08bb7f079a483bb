#pragma once

#include <cstddef>

#include "candor/math/exponential.hpp"
#include "candor/math/gamma_tables.hpp"
#include "candor/math/lanes.hpp"

// With u = 1/x and x >= 1, three polynomials L, D and T in u give
//   lgamma(x) = (x - 1/2) ln x - (x - 1) + (1 - u) L,  digamma(x) = ln x - u D,  trigamma(x) = u +
//   u^2 T.
// xsimd's lgamma mixes up its float lanes, it has no digamma, and std::lgamma writes a global.
namespace candor::detail {

/// The gamma family at x = 1 + excess. Taking the excess keeps values near x = 1 accurate.
template <class B>
class GammaPoint {
  using Real = Lanes<B>;
  using Tables = GammaTables<typename B::Scalar>;

 public:
  CANDOR_HOST_DEVICE explicit GammaPoint(Real excess)
      : excess_{excess}, u_{1 / (1 + excess)}, centred_{fma(u_, 2, -1)} {}

  [[nodiscard]] CANDOR_HOST_DEVICE Real log() const { return log1p_bounded(excess_); }

  [[nodiscard]] CANDOR_HOST_DEVICE Real lgamma() const {
    constexpr auto table = Tables::lgamma;
    return fma(excess_, fma(u_, polynomial(centred_, table), log() - 1), 0.5 * log());
  }

  /// ln x - digamma(x).
  [[nodiscard]] CANDOR_HOST_DEVICE Real digamma_deficit() const {
    constexpr auto table = Tables::digamma;
    return u_ * polynomial(centred_, table);
  }

  [[nodiscard]] CANDOR_HOST_DEVICE Real trigamma() const { return fma(u_ * u_, t(), u_); }

  /// -h(x) - (ln x) / 2, which is bounded, for h(x) = (x - 1)(digamma(x) - 1) - lgamma(x): a
  /// class's share of the divergence of a Dirichlet distribution from the flat one.
  [[nodiscard]] CANDOR_HOST_DEVICE Real h_deficit() const {
    constexpr auto table = [] {
      auto sum = Tables::lgamma;
      constexpr auto other = Tables::digamma;
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += other[i];
      return sum;
    }();
    return excess_ * u_ * polynomial(centred_, table);
  }

  [[nodiscard]] CANDOR_HOST_DEVICE Real h() const { return fma(log(), -0.5, -h_deficit()); }

  /// h'(x) = (x - 1) trigamma(x) - 1.
  [[nodiscard]] CANDOR_HOST_DEVICE Real h_slope() const { return u_ * fma(excess_ * u_, t(), -1); }

 private:
  [[nodiscard]] CANDOR_HOST_DEVICE Real t() const {
    constexpr auto table = Tables::trigamma;
    return polynomial(centred_, table);
  }

  Real excess_;
  Real u_;
  Real centred_;
};

/// The point x itself, or x + 1 where x < 1, from which one step of the recurrence leads back.
template <class B>
CANDOR_HOST_DEVICE GammaPoint<B> at_least_one(Lanes<B> x) {
  return GammaPoint<B>{select(x < 1, x, x - 1)};
}

template <class B>
CANDOR_HOST_DEVICE Lanes<B> with_gamma_limits(Lanes<B> x, Lanes<B> value, double at_infinity) {
  return select(x > 0, select(x < infinity, value, at_infinity), not_a_number);
}

}  // namespace candor::detail

// Each is defined for x > 0, and NaN elsewhere.
namespace candor::math {

/// The logarithm of the gamma function for x > 0, and NaN elsewhere.
/// @code
/// using namespace candor::math;
/// const auto f = [](auto x) { return lgamma(x) + digamma(x) + trigamma(x); };
/// candor::transform(candor::par, f, losses, losses);
/// @endcode
template <class B>
CANDOR_HOST_DEVICE Lanes<B> lgamma(Lanes<B> x) {
  const Lanes<B> value = detail::at_least_one(x).lgamma() - select(x < 1, log(x), 0);
  return detail::with_gamma_limits(x, value, detail::infinity);
}

/// The derivative of `lgamma` for x > 0, and NaN elsewhere.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> digamma(Lanes<B> x) {
  const auto point = detail::at_least_one(x);
  const Lanes<B> value = point.log() - point.digamma_deficit() - select(x < 1, 1 / x, 0);
  return detail::with_gamma_limits(x, value, detail::infinity);
}

/// The derivative of `digamma` for x > 0, and NaN elsewhere.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> trigamma(Lanes<B> x) {
  const Lanes<B> value = detail::at_least_one(x).trigamma() + select(x < 1, 1 / (x * x), 0);
  return detail::with_gamma_limits(x, value, 0);
}

}  // namespace candor::math
