#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#include <xsimd/xsimd.hpp>

#include "candor/cpu/intrinsics.hpp"
#include "candor/math/lanes.hpp"

#ifdef XSIMD_NO_SUPPORTED_ARCHITECTURE
#error "Candor's CPU executors need an instruction set that xsimd supports, such as SSE2 or NEON."
#endif

#ifdef __has_builtin
#if __has_builtin(__builtin_shufflevector)
#define CANDOR_HAS_SHUFFLEVECTOR
#endif
#endif

namespace candor::detail {

/// The instruction set of this translation unit's compiler flags.
using NativeIsa = xsimd::default_arch;

/// The SIMD back end of `math::Lanes`. It uses only what xsimd 8 to 14 have in common.
template <class T, class Isa>
struct Simd {
  using Scalar = T;
  using Register = xsimd::batch<T, Isa>;
  using Flags = xsimd::batch_bool<T, Isa>;
  using Bits = xsimd::batch<UnsignedLike<T>, Isa>;
  using Real = Lanes<Simd>;
  using Architecture = Isa;
  using Native = Intrinsics<T, Isa>;
  template <class U>
  using With = Simd<U, Isa>;

  static constexpr std::size_t size = Register::size;
  static constexpr auto width = static_cast<Index>(size);

  static Register select(Flags flags, Register yes, Register no) {
    return xsimd::select(flags, yes, no);
  }
  static Register min(Register a, Register b) {
    if constexpr (requires { Native::min(a, b); }) {
      return Native::min(a, b);
    } else {
      return select(a < b, a, b);
    }
  }
  static Register max(Register a, Register b) { return xsimd::max(a, b); }
  static Register fma(Register a, Register b, Register c) { return xsimd::fma(a, b, c); }
  static Register abs(Register a) { return xsimd::abs(a); }
  static Register sqrt(Register a) { return xsimd::sqrt(a); }
  static bool all(Mask<Simd> mask) { return xsimd::all(mask.raw); }
  static bool any(Mask<Simd> mask) { return xsimd::any(mask.raw); }

  /// A bit for each lane.
  static std::uint64_t bits_of(Mask<Simd> mask) {
    if constexpr (requires { Native::bits_of(mask.raw); }) {
      return Native::bits_of(mask.raw);
    } else {
      const Real powers = generate([](Index lane) { return Index{1} << lane; });
      return static_cast<std::uint64_t>(first(fold(math::select(mask, powers, 0), std::plus<>{})));
    }
  }

  static T first(Real value) { return std::bit_cast<std::array<T, size>>(value.raw)[0]; }

  /// Number `at` of the lanes of an array of registers.
  static T lane_of(const Real* array, Index at) {
    T value;
    std::memcpy(&value, reinterpret_cast<const std::byte*>(array) + at * Index{sizeof(T)},
                sizeof(T));
    return value;
  }

  static void set_lane(Real* array, Index at, T value) {
    std::memcpy(reinterpret_cast<std::byte*>(array) + at * Index{sizeof(T)}, &value, sizeof(T));
  }

  static Real lane_numbers() {
    return generate([](Index number) { return number; });
  }

  /// Each lane is `value(lane)`.
  template <class Value>
  static Real generate(Value value) {
    return [&]<std::size_t... L>(std::index_sequence<L...>) {
      return Real::wrap(Register{static_cast<T>(value(Index{L}))...});
    }(std::make_index_sequence<size>{});
  }

  /// Reads `width` adjacent elements of any type that converts to `T`.
  template <class U>
  static Real load(const U* source) {
    if constexpr (std::is_same_v<U, T>) {
      return Real::wrap(Register::load_unaligned(source));
    } else if constexpr (requires { Native::load(source); }) {
      return Real::wrap(Native::load(source));
    } else {
      return generate([&](Index lane) { return source[lane]; });
    }
  }

  /// Whether `load_first` and `store_first` cost no more than a whole register does.
  template <class U>
  static constexpr bool loads_part = requires(const U* source) { Native::load_first(source, 0); };
  template <class U>
  static constexpr bool stores_part =
      requires(U* target, Register x) { Native::store_first(target, 0, x); };

  /// Reads fewer than `width` adjacent elements. The other lanes are 0.
  template <class U>
  static Real load_first(const U* source, Index count) {
    if constexpr (loads_part<U>) {
      return Real::wrap(Native::load_first(source, count));
    } else {
      return generate([&](Index lane) { return lane < count ? static_cast<T>(source[lane]) : 0; });
    }
  }

  template <class U>
  static void store_first(U* target, Index count, Real value) {
    if constexpr (stores_part<U>) {
      Native::store_first(target, count, value.raw);
    } else {
      scatter(target, 1, count, value);
    }
  }

  /// Writes the first `count` lanes, `stride` elements apart.
  template <class U>
  static void scatter(U* target, Index stride, Index count, Real value) {
    const auto lanes = std::bit_cast<std::array<T, size>>(value.raw);
    for (Index lane = 0; lane < count; ++lane) {
      target[lane * stride] = static_cast<U>(lanes[static_cast<std::size_t>(lane)]);
    }
  }

  template <class U>
  static void store(U* target, Real value) {
    if constexpr (std::is_same_v<U, T>) {
      value.raw.store_unaligned(target);
    } else {
      scatter(target, 1, width, value);
    }
  }

  /// Each lane is number `Pick{}(lane)` among those of `a` and `b` joined.
  template <class Pick>
  static Real shuffle(Real a, Real b, Pick /*pick*/) {
    return [&]<std::size_t... L>(std::index_sequence<L...>) {
#ifdef CANDOR_HAS_SHUFFLEVECTOR
      return Real::wrap(Register{__builtin_shufflevector(a.raw.data, b.raw.data, Pick{}(L)...)});
#else
      const auto joined = std::bit_cast<std::array<T, 2 * size>>(std::array{a.raw, b.raw});
      return Real::wrap(Register{joined[Pick{}(L)]...});
#endif
    }(std::make_index_sequence<size>{});
  }

  /// Combines all lanes in a fixed order, and gives each lane the outcome.
  template <std::size_t Step = size / 2, class Combine>
  static Real fold(Real value, Combine combine) {
    if constexpr (Step == 0) {
      return value;
    } else {
      const Real swapped = shuffle(value, value, [](std::size_t lane) { return lane ^ Step; });
      return fold<Step / 2>(combine(value, swapped), combine);
    }
  }

  /// Transposes a square by swapping the off-diagonal quarters of ever smaller blocks.
  template <std::size_t Step = size / 2>
  static void transpose(std::array<Real, size>& square) {
    if constexpr (Step > 0) {
      unrolled<size>([&](auto i) {
        if constexpr ((i & Step) == 0) swap_quarters<Step>(square[i], square[i + Step]);
      });
      transpose<Step / 2>(square);
    }
  }

  /// Lane i combines the lanes of `square[i]`.
  template <std::size_t Step = size / 2, class Combine>
  static Real fold_each(std::array<Real, size>& square, Combine combine) {
    if constexpr (Step == 0) {
      return square[0];
    } else {
      unrolled<Step>([&](auto i) {
        swap_quarters<Step>(square[i], square[i + Step]);
        square[i] = combine(square[i], square[i + Step]);
      });
      return fold_each<Step / 2>(square, combine);
    }
  }

 private:
  template <std::size_t Step>
  static void swap_quarters(Real& upper, Real& lower) {
    const Real top = upper;
    upper = shuffle(top, lower,
                    [](std::size_t to) { return (to & Step) != 0 ? size + to - Step : to; });
    lower = shuffle(top, lower,
                    [](std::size_t to) { return (to & Step) != 0 ? size + to : to + Step; });
  }
};

}  // namespace candor::detail
