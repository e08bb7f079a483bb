#pragma once

#include <cstdint>

#include <xsimd/xsimd.hpp>

#include "candor/core/config.hpp"

// Instructions that matter for speed and that xsimd 8 does not reach. `Simd` has a portable way for
// each overload that is missing. `Isa` only keeps files with different flags apart.
// NOLINTBEGIN(portability-simd-intrinsics)
namespace candor::detail {

template <class T, class Isa>
struct Intrinsics {};

#ifdef __AVX512F__
template <class Isa>
  requires(sizeof(xsimd::batch<float, Isa>) == 64)
struct Intrinsics<float, Isa> {
  static __m512 min(__m512 a, __m512 b) { return _mm512_min_ps(a, b); }
  static std::uint64_t bits_of(xsimd::batch_bool<float, Isa> flags) { return flags.data; }

  static __m512 load(const std::uint8_t* source) {
    return widen(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
  }
  static __m512 load_first(const float* source, Index count) {
    return _mm512_maskz_loadu_ps(first(count), source);
  }
#if defined(__AVX512BW__) && defined(__AVX512VL__)
  static __m512 load_first(const std::uint8_t* source, Index count) {
    return widen(_mm_maskz_loadu_epi8(first(count), source));
  }
#endif
  static void store_first(float* target, Index count, __m512 value) {
    _mm512_mask_storeu_ps(target, first(count), value);
  }

 private:
  static __mmask16 first(Index count) { return static_cast<__mmask16>((1U << count) - 1); }
  static __m512 widen(__m128i bytes) { return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(bytes)); }
};

template <class Isa>
  requires(sizeof(xsimd::batch<double, Isa>) == 64)
struct Intrinsics<double, Isa> {
  static __m512d load(const float* source) { return _mm512_cvtps_pd(_mm256_loadu_ps(source)); }
};
#endif

#ifdef __AVX2__
// There is no `store_first`, since AVX2's masked store is slow on AMD's processors.
template <class Isa>
  requires(sizeof(xsimd::batch<float, Isa>) == 32)
struct Intrinsics<float, Isa> {
  static __m256 min(__m256 a, __m256 b) { return _mm256_min_ps(a, b); }
  static __m256 keep(xsimd::batch_bool<float, Isa> flags, __m256 x) {
    return _mm256_and_ps(flags, x);
  }
  static std::uint64_t bits_of(xsimd::batch_bool<float, Isa> flags) {
    return static_cast<unsigned>(_mm256_movemask_ps(flags));
  }

  static __m256 load(const std::uint8_t* source) {
    const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(source));
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes));
  }
  static __m256 load_first(const float* source, Index count) {
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_maskload_ps(
        source, _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)), lanes));
  }
};

template <class Isa>
  requires(sizeof(xsimd::batch<double, Isa>) == 32)
struct Intrinsics<double, Isa> {
  static __m256d load(const float* source) { return _mm256_cvtps_pd(_mm_loadu_ps(source)); }
};
#endif

#ifdef __SSE2__
template <class Isa>
  requires(sizeof(xsimd::batch<float, Isa>) == 16)
struct Intrinsics<float, Isa> {
  static __m128 min(__m128 a, __m128 b) { return _mm_min_ps(a, b); }
  static std::uint64_t bits_of(xsimd::batch_bool<float, Isa> flags) {
    return static_cast<unsigned>(_mm_movemask_ps(flags));
  }
};
#endif

}  // namespace candor::detail
// NOLINTEND(portability-simd-intrinsics)
