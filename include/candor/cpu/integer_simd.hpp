#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "candor/cpu/simd.hpp"
#include "candor/math/exponential.hpp"

namespace candor::detail {

/// Integers in the lanes of the float back end `S`, with what xsimd lacks for them.
template <class S>
struct IntegerSimd {
  using Register = xsimd::batch<std::int32_t, typename S::Architecture>;

  /// A row of this length fits into int16, and its dot product with another into int32.
  static constexpr double full_scale = 32000;
  /// A shorter row is scaled as if this long, which keeps all products in float's range.
  static constexpr double min_length = 1e-15;

  /// The instructions that `add_pair_products` takes for a lane, weighed by their time.
#ifdef __AVX512VNNI__
  static constexpr double word_cost = 1.0 / S::width;
#else
  static constexpr double word_cost = 1.3 / S::width;
#endif

  /// `low` and `high` times `factor`, rounded to the two int16 of each lane.
  static Lanes<S> pair(Lanes<S> low, Lanes<S> high, Lanes<S> factor) {
    // Adding this leaves the nearest integer in the lowest bits.
    const auto rounded = [&](Lanes<S> x) {
      return to_bits(fma(x, factor, 1.5 * Format<float>::integers));
    };
    return from_bits<S>(((rounded(low) << 16) >> 16) | (rounded(high) << 16));
  }

  static Lanes<S> as_lanes(Register x) {
    return Lanes<S>::wrap(std::bit_cast<typename S::Register>(x));
  }

  /// Adds lanes that hold the bits of integers.
  static constexpr auto plus = [](Lanes<S> a, Lanes<S> b) {
    return as_lanes(std::bit_cast<Register>(a.raw) + std::bit_cast<Register>(b.raw));
  };

  static std::int32_t total(Register x) {
    return std::bit_cast<std::int32_t>(S::first(S::fold(as_lanes(x), plus)));
  }

  /// Lane i is the total of `square[i]`.
  static Lanes<S> total_each(const std::array<Register, S::size>& square) {
    std::array<Lanes<S>, S::size> lanes;
    unrolled<S::size>([&](auto i) { lanes[i] = as_lanes(square[i]); });
    return to_real(std::bit_cast<Register>(S::fold_each(lanes, plus).raw));
  }

  static Lanes<S> to_real(Register x) { return Lanes<S>::wrap(xsimd::to_float(x)); }

  /// The bits of `value` in each lane.
  static Lanes<S> repeated(std::int32_t value) { return as_lanes(Register(value)); }

  /// Whether a lane of the array's registers has the bits of `value`.
  static bool contains(const void* array, Index registers, std::int32_t value) {
    const auto in = [&](Index r) {
      return xsimd::any(Register::load_unaligned(static_cast<const std::int32_t*>(array) +
                                                 r * S::width) == Register(value));
    };
    if (registers == 1) return in(0);
    bool found = false;
    for (Index r = 0; r < registers; ++r) found |= in(r);
    return found;
  }

  /// Keeps the compiler from loading `x` anew for each use, which would make loads the limit.
  static Lanes<S> in_register(Lanes<S> x) {
#if defined(__GNUC__) && defined(__SSE2__)
    asm("" : "+v"(x.raw.data));
#endif
    return x;
  }

  /// Each lane of `a` and `b` holds the bits of two int16. Adds both products to that lane of
  /// `sum`.
  static Register add_pair_products(Register sum, Lanes<S> a, Lanes<S> b) {
    return add(sum, std::bit_cast<Register>(a.raw), std::bit_cast<Register>(b.raw));
  }

 private:
  static Register add(Register sum, Register a, Register b) {
    [[maybe_unused]] constexpr auto bytes = sizeof(Register);
#if defined(__AVX512BW__) && defined(__AVX512VNNI__)
    if constexpr (bytes == 64) {
      // With the intrinsic, g++ 12 keeps each sum in two registers, and spills.
      asm("vpdpwssd %2, %1, %0" : "+v"(sum.data) : "v"(a.data), "v"(b.data));
      return sum;
    }
#elif defined(__AVX512BW__)
    if constexpr (bytes == 64) return sum + Register{_mm512_madd_epi16(a, b)};
#endif
#if defined(__AVX2__)
    if constexpr (bytes == 32) return sum + Register{_mm256_madd_epi16(a, b)};
#endif
#if defined(__SSE2__)
    if constexpr (bytes == 16) return sum + Register{_mm_madd_epi16(a, b)};
#elif defined(__aarch64__)
    if constexpr (bytes == 16) {
      const int16x8_t x = vreinterpretq_s16_s32(a);
      const int16x8_t y = vreinterpretq_s16_s32(b);
      return sum + Register{vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)),
                                       vmull_high_s16(x, y))};
    }
#endif
    return sum + ((a << 16) >> 16) * ((b << 16) >> 16) + (a >> 16) * (b >> 16);
  }
};

}  // namespace candor::detail
