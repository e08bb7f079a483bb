#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <numbers>

#include "candor/math/lanes.hpp"

// Good to a few units in the last place. They are written here, not taken from a SIMD library,
// so that every back end shares them and so that kernels can skip the cases that they rule out.
namespace candor::detail {

template <class T>
struct Format {
  static constexpr bool single = sizeof(T) == 4;
  static constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  /// From here to twice as much, the last bit has the value 1.
  static constexpr double integers = static_cast<double>(UnsignedLike<T>{1} << mantissa_bits);
  static constexpr double smallest = std::numeric_limits<T>::min();
  static constexpr double lowest_exponent = (2 - bias) * std::numbers::ln2;
  static constexpr double highest_exponent = (bias + 1) * std::numbers::ln2;
  /// ln 2 in two parts, the first so short that its product with an exponent is exact.
  static constexpr double ln2_high = single ? 0x1.63p-1 : 0x1.62e42feep-1;
  static constexpr double ln2_low = single ? std::numbers::ln2 - ln2_high : 1.9082149292705877e-10;
  static constexpr std::size_t exp_terms = single ? 7 : 13;
  static constexpr std::size_t log_terms = single ? 5 : 11;
};

/// The series of 2 (e^r - 1) / r.
template <std::size_t N>
constexpr std::array<double, N> exp_series() {
  std::array<double, N> series{2};
  for (std::size_t i = 1; i < N; ++i) series[i] = series[i - 1] / static_cast<double>(i + 1);
  return series;
}

/// The series of 2 atanh(s) / s, in s^2.
template <std::size_t N>
constexpr std::array<double, N> log_series() {
  std::array<double, N> series{};
  for (std::size_t i = 0; i < N; ++i) series[i] = 2 / static_cast<double>(2 * i + 1);
  return series;
}

/// x = n ln 2 + r with a whole n and |r| <= ln 2 / 2, and `power` = 2^(n + offset).
template <class B>
struct ReducedExponent {
  using F = Format<typename B::Scalar>;

  CANDOR_HOST_DEVICE ReducedExponent(Lanes<B> x, int offset) {
    // Adding this rounds to n, and leaves the power's biased exponent in the lowest bits.
    const double shift = 1.5 * F::integers + (F::bias + offset);
    const Lanes<B> shifted = fma(x, std::numbers::log2e, shift);
    const Lanes<B> n = shifted - shift;
    power = from_bits<B>(to_bits(shifted) << F::mantissa_bits);
    r = fma(n, -F::ln2_low, fma(n, -F::ln2_high, x));
  }

  Lanes<B> power;
  Lanes<B> r;
};

/// e^x = power * (2 + r * series). Halving the power of two keeps it finite wherever e^x is.
template <class B>
struct ExpParts : ReducedExponent<B> {
  CANDOR_HOST_DEVICE explicit ExpParts(Lanes<B> x) : ReducedExponent<B>{x, -1} {
    constexpr auto coefficients = exp_series<Format<typename B::Scalar>::exp_terms>();
    series = polynomial(this->r, coefficients);
  }

  Lanes<B> series;
};

/// e^x for an x that cannot overflow it. Results near the subnormal range become 0.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> exp_bounded(Lanes<B> x) {
  const ExpParts<B> e{x};
  return select(x < ExpParts<B>::F::lowest_exponent, 0, e.power * fma(e.r, e.series, 2));
}

/// e^r for a reduced r: in float the minimax polynomial that is 1 at 0, good to 1e-7; else
/// Taylor's.
template <class T>
constexpr auto exp_polynomial() {
  if constexpr (Format<T>::single) {
    return std::array{1.0, 0.999999708, 0.499991496, 0.166676362, 0.0418979307, 0.00829031484};
  } else {
    constexpr auto series = exp_series<Format<T>::exp_terms>();
    std::array<double, series.size() + 1> coefficients{1};
    for (std::size_t i = 0; i < series.size(); ++i) coefficients[i + 1] = series[i] / 2;
    return coefficients;
  }
}

/// e^x for x <= 0, in the fewest steps, since a softmax spends most of its time here. NaN gives any
/// result.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> exp_non_positive(Lanes<B> x) {
  using T = typename B::Scalar;
  constexpr auto coefficients = exp_polynomial<T>();
  // At this limit the biased exponent is 0, and so is the power.
  const ReducedExponent<B> e{max(x, -Format<T>::bias * std::numbers::ln2), 0};
  return e.power * polynomial(e.r, coefficients);
}

/// x = mantissa * 2^exponent with the mantissa in [sqrt(1/2), sqrt(2)), for a normal x > 0.
template <class B>
struct LogParts {
  using T = typename B::Scalar;
  using F = Format<T>;

  CANDOR_HOST_DEVICE explicit LogParts(Lanes<B> x) {
    const auto one = to_bits(Lanes<B>{1});
    const auto biased =
        (to_bits(x) + (one - to_bits(Lanes<B>{1 / std::numbers::sqrt2}))) >> F::mantissa_bits;
    mantissa = from_bits<B>(to_bits(x) + one - (biased << F::mantissa_bits));
    exponent = from_bits<B>(biased | to_bits(Lanes<B>{F::integers})) - (F::integers + F::bias);
  }

  /// log((1 + fraction) * 2^exponent).
  [[nodiscard]] CANDOR_HOST_DEVICE Lanes<B> log(Lanes<B> fraction) const {
    constexpr auto coefficients = log_series<F::log_terms>();
    const Lanes<B> s = fraction / (2 + fraction);
    return fma(exponent, std::numbers::ln2, s * polynomial(s * s, coefficients));
  }

  Lanes<B> mantissa;
  Lanes<B> exponent;
};

/// log x for a finite, normal x > 0.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> log_bounded(Lanes<B> x) {
  const LogParts<B> parts{x};
  return parts.log(parts.mantissa - 1);
}

/// log(1 + x) for a finite x > -1.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> log1p_bounded(Lanes<B> x) {
  const LogParts<B> parts{1 + x};
  return parts.log(select(parts.exponent == 0, x, parts.mantissa - 1));
}

/// log(e^a + e^b), where neither is NaN or +inf.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> log_of_sum(Lanes<B> a, Lanes<B> b) {
  return max(a, b) + log1p_bounded(exp_bounded(select(a == b, 0, -abs(a - b))));
}

/// `logarithm` where x is finite and positive, and what log x is elsewhere.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> with_log_limits(Lanes<B> x, Lanes<B> logarithm) {
  return select(x > 0, select(x < infinity, logarithm, x), select(x == 0, -infinity, not_a_number));
}

}  // namespace candor::detail

namespace candor::math {

/// e^x in each lane. Results below about twice the smallest normal number become 0.
/// @code
/// using namespace candor::math;
/// const auto f = [](auto x) { return log1p(exp(-x)) + log(expm1(x)) + pow(x, 0.7); };
/// candor::transform(candor::par, f, losses, losses);
/// @endcode
template <class B>
CANDOR_HOST_DEVICE Lanes<B> exp(Lanes<B> x) {
  using F = detail::Format<typename B::Scalar>;
  return select(x > F::highest_exponent, detail::infinity, detail::exp_bounded(x));
}

/// e^x - 1, accurate near 0.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> expm1(Lanes<B> x) {
  const detail::ExpParts<B> e{x};
  return select(abs(x) < 8, fma(e.power, e.r * e.series, fma(e.power, 2, -1)), exp(x) - 1);
}

/// The natural logarithm.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> log(Lanes<B> x) {
  using F = detail::Format<typename B::Scalar>;
  const Mask<B> subnormal = x < F::smallest;
  const Lanes<B> raised = detail::log_bounded(select(subnormal, x * F::integers, x));
  return detail::with_log_limits(
      x, raised - select(subnormal, F::mantissa_bits * std::numbers::ln2, 0));
}

/// log(1 + x), accurate near 0.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> log1p(Lanes<B> x) {
  return detail::with_log_limits(1 + x, detail::log1p_bounded(x));
}

/// x^y for x >= 0, with 0^0 = 1.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> pow(Lanes<B> x, Operand<B> y) {
  return select(y == 0, 1, exp(y * log(x)));
}

}  // namespace candor::math
