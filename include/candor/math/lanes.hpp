#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "candor/core/config.hpp"

namespace candor::detail {

template <class T>
using UnsignedLike = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// The back end with one lane: a GPU thread, or a plain number.
template <class T>
struct OneLane {
  using Scalar = T;
  using Register = T;
  using Flags = bool;
  using Bits = UnsignedLike<T>;

  CANDOR_HOST_DEVICE static T select(bool flag, T yes, T no) { return flag ? yes : no; }
  CANDOR_HOST_DEVICE static T min(T a, T b) { return a < b ? a : b; }
  CANDOR_HOST_DEVICE static T max(T a, T b) { return a < b ? b : a; }
  CANDOR_HOST_DEVICE static T fma(T a, T b, T c) { return a * b + c; }
  CANDOR_HOST_DEVICE static T abs(T a) { return std::abs(a); }
  CANDOR_HOST_DEVICE static T sqrt(T a) { return std::sqrt(a); }
};

}  // namespace candor::detail

/// Arithmetic on a value type that is a SIMD register on the CPU and one number on a GPU. A formula
/// written with it has no branches on values: it compares, and then selects.
namespace candor::math {

/// The outcome of a comparison, lane by lane.
template <class Backend>
struct Mask {
  /// @cond
  typename Backend::Flags raw;
  /// @endcond

  CANDOR_HOST_DEVICE friend Mask operator&&(Mask a, Mask b) { return {a.raw && b.raw}; }
  CANDOR_HOST_DEVICE friend Mask operator||(Mask a, Mask b) { return {a.raw || b.raw}; }
  CANDOR_HOST_DEVICE friend Mask operator!(Mask a) { return {!a.raw}; }
};

/// One or more floats or doubles that are computed together: a SIMD register on the CPU, and one
/// number on a GPU. The functions that you give to `Pointwise` and `transform` take these. Any
/// number converts to it, so `1 - p` and `0.5 * p` keep its type. Use `select` in place of `if`.
/// @code
/// const auto f = []<class B>(candor::math::Lanes<B> x) {
///   using namespace candor::math;
///   return select(is_finite(x), fma(sqrt(abs(x)), 2, min(max(x, 0), 1)), 0);
/// };
/// candor::transform(candor::par, f, losses, losses);
/// @endcode
template <class Backend>
struct Lanes {
  using Scalar = typename Backend::Scalar;
  /// @cond
  using Register = typename Backend::Register;

  Register raw;
  /// @endcond

  Lanes() = default;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  CANDOR_HOST_DEVICE Lanes(Number value) : raw(static_cast<Scalar>(value)) {}

  /// @cond
  CANDOR_HOST_DEVICE static Lanes wrap(Register raw) {
    Lanes lanes;
    lanes.raw = raw;
    return lanes;
  }
  /// @endcond

  CANDOR_HOST_DEVICE friend Lanes operator-(Lanes a) { return wrap(-a.raw); }
  CANDOR_HOST_DEVICE friend Lanes operator+(Lanes a, Lanes b) { return wrap(a.raw + b.raw); }
  CANDOR_HOST_DEVICE friend Lanes operator-(Lanes a, Lanes b) { return wrap(a.raw - b.raw); }
  CANDOR_HOST_DEVICE friend Lanes operator*(Lanes a, Lanes b) { return wrap(a.raw * b.raw); }
  CANDOR_HOST_DEVICE friend Lanes operator/(Lanes a, Lanes b) { return wrap(a.raw / b.raw); }
  CANDOR_HOST_DEVICE Lanes& operator+=(Lanes other) { return *this = *this + other; }
  CANDOR_HOST_DEVICE Lanes& operator-=(Lanes other) { return *this = *this - other; }
  CANDOR_HOST_DEVICE Lanes& operator*=(Lanes other) { return *this = *this * other; }
  CANDOR_HOST_DEVICE Lanes& operator/=(Lanes other) { return *this = *this / other; }

  CANDOR_HOST_DEVICE friend Mask<Backend> operator<(Lanes a, Lanes b) { return {a.raw < b.raw}; }
  CANDOR_HOST_DEVICE friend Mask<Backend> operator<=(Lanes a, Lanes b) { return {a.raw <= b.raw}; }
  CANDOR_HOST_DEVICE friend Mask<Backend> operator>(Lanes a, Lanes b) { return b < a; }
  CANDOR_HOST_DEVICE friend Mask<Backend> operator>=(Lanes a, Lanes b) { return b <= a; }
  CANDOR_HOST_DEVICE friend Mask<Backend> operator==(Lanes a, Lanes b) { return {a.raw == b.raw}; }
  CANDOR_HOST_DEVICE friend Mask<Backend> operator!=(Lanes a, Lanes b) { return !(a == b); }
};

/// A parameter that takes lanes or a number.
template <class Backend>
using Operand = std::type_identity_t<Lanes<Backend>>;

/// `mask ? yes : no`. Both sides are computed, and a NaN on the side not taken does no harm.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> select(Mask<B> mask, Operand<B> yes, Operand<B> no) {
  return Lanes<B>::wrap(B::select(mask.raw, yes.raw, no.raw));
}

/// The same for an `int` as `no`. For 0, some instruction sets have a faster way.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> select(Mask<B> mask, Operand<B> yes, std::same_as<int> auto no) {
  if constexpr (requires { B::Native::keep(mask.raw, yes.raw); }) {
    if (no == 0) return Lanes<B>::wrap(B::Native::keep(mask.raw, yes.raw));
  }
  return select(mask, yes, Lanes<B>{no});
}

/// The smaller of each pair. If either is NaN, it gives `b`.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> min(Lanes<B> a, Operand<B> b) {
  return Lanes<B>::wrap(B::min(a.raw, b.raw));
}

/// The larger of each pair. If either is NaN, it may give either.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> max(Lanes<B> a, Operand<B> b) {
  return Lanes<B>::wrap(B::max(a.raw, b.raw));
}

/// `a * b + c`, in one instruction where there is one.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> fma(Lanes<B> a, Operand<B> b, Operand<B> c) {
  return Lanes<B>::wrap(B::fma(a.raw, b.raw, c.raw));
}

/// The absolute value.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> abs(Lanes<B> a) {
  return Lanes<B>::wrap(B::abs(a.raw));
}

/// The square root.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> sqrt(Lanes<B> a) {
  return Lanes<B>::wrap(B::sqrt(a.raw));
}

/// Whether each lane is neither NaN nor infinite.
template <class B>
CANDOR_HOST_DEVICE Mask<B> is_finite(Lanes<B> a) {
  return abs(a) < detail::infinity;
}

}  // namespace candor::math

namespace candor::detail {

using math::Lanes;
using math::Mask;

template <class B>
CANDOR_HOST_DEVICE typename B::Bits to_bits(Lanes<B> x) {
  return std::bit_cast<typename B::Bits>(x.raw);
}

template <class B>
CANDOR_HOST_DEVICE Lanes<B> from_bits(typename B::Bits bits) {
  return Lanes<B>::wrap(std::bit_cast<typename B::Register>(bits));
}

/// Calls `step(i)` for the constants i = 0 ... N - 1, unrolled at every optimisation level.
template <std::size_t N, class Step>
CANDOR_HOST_DEVICE void unrolled(Step step) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (step(std::integral_constant<std::size_t, I>{}), ...);
  }(std::make_index_sequence<N>{});
}

/// Horner's rule, the constant term first.
template <class B, std::size_t N>
CANDOR_HOST_DEVICE Lanes<B> polynomial(Lanes<B> x, const std::array<double, N>& coefficients) {
  Lanes<B> sum = coefficients[N - 1];
  unrolled<N - 1>([&](auto i) { sum = fma(sum, x, coefficients[N - 2 - i]); });
  return sum;
}

}  // namespace candor::detail
