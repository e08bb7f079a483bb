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
#define CANDOR_KERNEL __device__
#else
#define CANDOR_HOST_DEVICE
/// Marks a lambda that an executor is to run, on the CPU or on a device.
#define CANDOR_KERNEL
#endif

// Of each inline function the linker keeps one copy, which may use instructions that another file's
// flags rule out. So the instruction set is in their names; docs/design/architecture.md says how
// far.
#if defined(__AVX512VNNI__)
#define CANDOR_ISA isa_avx512_vnni
#elif defined(__AVX512BW__)
#define CANDOR_ISA isa_avx512
#elif defined(__AVX512F__)
#define CANDOR_ISA isa_avx512f
#elif defined(__AVXVNNI__)
#define CANDOR_ISA isa_avx2_vnni
#elif defined(__AVX2__) && defined(__FMA__)
#define CANDOR_ISA isa_avx2_fma
#elif defined(__AVX2__)
#define CANDOR_ISA isa_avx2
#elif defined(__AVX__)
#define CANDOR_ISA isa_avx
#elif defined(__SSE4_1__)
#define CANDOR_ISA isa_sse4
#elif defined(__ARM_FEATURE_SVE)
#define CANDOR_ISA isa_sve
#else
#define CANDOR_ISA isa_baseline
#endif

// Each later `namespace candor` or `namespace detail` reopens the one that is declared here.
#ifdef CANDOR_NAMESPACE_PER_ISA
inline namespace CANDOR_ISA {
namespace candor {}
}  // namespace CANDOR_ISA
#else
namespace candor {  // NOLINT(modernize-concat-nested-namespaces)
inline namespace CANDOR_ISA {
namespace detail {}
}  // namespace CANDOR_ISA
}  // namespace candor
#endif

// CANDOR_NOINLINE also forbids specialised copies: each could fuse other multiplications with
// additions, and a result's last bit would then depend on who called.
#if defined(__clang__)
#define CANDOR_NOINLINE [[gnu::noinline]]
#elif defined(__GNUC__)
#define CANDOR_NOINLINE [[gnu::noinline, gnu::noclone]]
#else
#define CANDOR_NOINLINE
#endif

// Under AddressSanitizer, g++ needs many minutes and gigabytes for flattened kernels.
#if (defined(__GNUC__) || defined(__clang__)) && !defined(__SANITIZE_ADDRESS__)
#define CANDOR_FLATTEN [[gnu::flatten]]
#else
#define CANDOR_FLATTEN
#endif

/// Training classifiers on labels that cannot be trusted.
///
/// In these comments N is the number of samples in the data set, B the number of rows in a batch, K
/// the number of classes and d the number of features. A sample's id is its place in the data set.
/// Ids and classes count from 0. An `executor` says where a call runs: `par` is the usual one.
/// Outputs are not resized unless a comment says so, and a bad shape, label or option throws
/// `InvalidArgument`.
///
/// In the examples `net` is your network, `ids` is a vector of the batch's sample ids, `labels` is
/// a vector of class numbers, `candidates` is a `CandidateSets`, and `logits`, `gradient` and
/// `probabilities` are `Matrix<float>` with a column for each class.
namespace candor {

/// The type of sizes, strides, sample ids and class numbers.
using Index = std::int64_t;

/// The memory space of ordinary pointers.
struct Host {};

/// The memory space of a CUDA device.
struct Device {};

/// The type in which values stored as `T` are computed: double for double, else float.
template <class T>
using ComputeType = std::conditional_t<std::is_same_v<std::remove_cv_t<T>, double>, double, float>;

namespace detail {

/// Of an executor, a view or an updater. What names no space is on the host.
template <class T>
concept OnHost = !requires { typename T::Space; } || std::is_same_v<typename T::Space, Host>;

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

CANDOR_HOST_DEVICE inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
  __builtin_prefetch(address);
#endif
}

}  // namespace detail
}  // namespace candor
