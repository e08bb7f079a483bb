#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "candor/core/version.hpp"

#if (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(__ASSOCIATIVE_MATH__) || \
    defined(__FAST_MATH__) || defined(_M_FP_FAST)
#error \
    "Candor relies on NaN, infinity and the order of sums: compile this file without -ffast-math, or add -fno-fast-math."
#endif

#ifdef __CUDACC__
// Without the flag, a kernel that reaches a constexpr library function silently compiles to
// nothing.
#ifndef __CUDACC_RELAXED_CONSTEXPR__
#error "Candor needs nvcc's --expt-relaxed-constexpr."
#endif
#define CANDOR_HOST_DEVICE __host__ __device__
#else
#define CANDOR_HOST_DEVICE
#endif

// CANDOR_NOINLINE also forbids specialised copies: each could fuse other multiplications with
// additions, and a result's last bit would then depend on who called.
#if defined(__clang__)
#define CANDOR_FLATTEN [[gnu::flatten]]
#define CANDOR_NOINLINE [[gnu::noinline]]
#elif defined(__GNUC__)
#define CANDOR_FLATTEN [[gnu::flatten]]
#define CANDOR_NOINLINE [[gnu::noinline, gnu::noclone]]
#else
#define CANDOR_FLATTEN
#define CANDOR_NOINLINE
#endif

/// Training classifiers on labels that cannot be trusted.
namespace candor {

/// Sizes, strides, sample ids and class numbers.
using Index = std::int64_t;

/// The memory space of ordinary pointers.
struct Host {};

/// The memory space of a CUDA device.
struct Device {};

/// The label updater `U`, with its state on a CUDA device. candor/cuda.cuh defines it.
template <class U>
class OnDevice;

/// The type in which values stored as `T` are computed: double for double, else float.
template <class T>
using ComputeType = std::conditional_t<std::is_same_v<std::remove_cv_t<T>, double>, double, float>;

namespace detail {

/// Of an executor or a view.
template <class T>
concept OnHost = std::is_same_v<typename T::Space, Host>;

template <class T>
inline constexpr bool is_on_device = false;

template <class U>
inline constexpr bool is_on_device<OnDevice<U>> = true;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// Kernels hold class numbers in float lanes, which count exactly up to here.
inline constexpr Index max_classes = Index{1} << 24;

// No register holds more numbers.
inline constexpr Index max_lanes = 16;

/// The floor of a count times a share. The margin keeps a whole number whole where the share, such
/// as 0.1, is not exact in binary.
constexpr Index floor_of_share(double share, Index count) {
  return static_cast<Index>(share * static_cast<double>(count) + 1e-7);
}

constexpr Index divide_up(Index count, Index step) { return (count + step - 1) / step; }

}  // namespace detail
}  // namespace candor
