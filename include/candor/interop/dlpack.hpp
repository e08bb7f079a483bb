#pragma once

// A framework may bring its own copy of this header.
#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include "candor/core/view.hpp"

namespace candor {

namespace dlpack {

/// DLPack's code for the kind of number that `T` is. Specialise it for a half type of your own.
template <class T>
inline constexpr auto type_code = [] {
  static_assert(std::is_arithmetic_v<T>,
                "candor: specialise candor::dlpack::type_code for this type");
  if (std::is_floating_point_v<T>) return kDLFloat;
  return std::is_signed_v<T> ? kDLInt : kDLUInt;
}();

#ifdef __CUDACC__
template <>
inline constexpr auto type_code<__half> = kDLFloat;
template <>
inline constexpr auto type_code<__nv_bfloat16> = kDLBfloat;
#elif defined(__FLT16_MAX__)
template <>
inline constexpr auto type_code<_Float16> = kDLFloat;
#endif

}  // namespace dlpack

namespace detail {

/// It has no name in old headers.
inline constexpr unsigned dlpack_bool = 6;

inline std::string dlpack_type_name(DLDataType type) {
  constexpr std::array names{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return text_of(type.code < names.size() ? names[type.code] : "other", type.bits,
                 type.lanes == 1 ? "" : text_of("x", type.lanes));
}

template <class Space>
void check_dlpack_device(std::string_view where, DLDeviceType device) {
  constexpr bool on_host = std::is_same_v<Space, Host>;
  if (device == kDLCUDAManaged ||
      (on_host ? device == kDLCPU || device == kDLCUDAHost : device == kDLCUDA))
    return;
  fail(where, "the tensor lies on a device of DLPack's type ", static_cast<int>(device),
       ", but must lie on ", on_host ? "the CPU (1)" : "a CUDA device (2)");
}

/// A tensor of one or two axes. The second is of length 1 for a vector.
template <class T, class Space>
MatrixView<T, Space> dlpack_view(std::string_view where, const DLTensor& tensor, int axes) {
  using Entry = std::remove_const_t<T>;
  check_dlpack_device<Space>(where, tensor.device.device_type);
  const DLDataType wanted{static_cast<std::uint8_t>(dlpack::type_code<Entry>), 8 * sizeof(T), 1};
  const DLDataType type = tensor.dtype;
  const bool mask = type.code == dlpack_bool && wanted.code == kDLUInt && std::is_const_v<T>;
  if ((type.code != wanted.code && !mask) || type.bits != wanted.bits || type.lanes != 1) {
    fail(where, "the tensor holds ", dlpack_type_name(type), ", but must hold ",
         dlpack_type_name(wanted));
  }
  if (tensor.ndim != axes)
    fail(where, "the tensor has ", tensor.ndim, " axes, but must have ", axes);
  if (tensor.shape == nullptr) fail(where, "the tensor's shape is a null pointer");
  const Index rows = checked(where, "a length", tensor.shape[0], non_negative);
  const Index columns = axes == 2 ? checked(where, "a length", tensor.shape[1], non_negative) : 1;
  if (rows == 0 || columns == 0) return {nullptr, rows, columns};
  if (tensor.data == nullptr) fail(where, "the tensor's data is a null pointer");
  void* first = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  if (std::bit_cast<std::uintptr_t>(first) % alignof(T) != 0) {
    fail(where, "the tensor's data is not aligned to ", alignof(T), " bytes");
  }
  if (tensor.strides == nullptr) return {static_cast<T*>(first), rows, columns};
  return {static_cast<T*>(first), rows, columns, tensor.strides[0],
          axes == 2 ? tensor.strides[1] : 1};
}

template <class T>
DLTensor dlpack_tensor(std::string_view /*where*/, const DLTensor& tensor) {
  return tensor;
}

template <class T>
DLTensor dlpack_tensor(std::string_view /*where*/, const DLManagedTensor& managed) {
  return managed.dl_tensor;
}

#ifdef DLPACK_MAJOR_VERSION
template <class T>
DLTensor dlpack_tensor(std::string_view where, const DLManagedTensorVersioned& managed) {
  if (managed.version.major != DLPACK_MAJOR_VERSION) {
    fail(where, "the tensor is of DLPack ", managed.version.major,
         ", but this program is built for ", DLPACK_MAJOR_VERSION);
  }
  if (!std::is_const_v<T> && (managed.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
    fail(where, "the tensor is read-only, so its view must be of const elements");
  }
  return managed.dl_tensor;
}
#endif

}  // namespace detail

namespace dlpack {

/// Returns a view of a DLPack tensor with two axes, without a copy and without taking ownership.
/// `Tensor` is `DLTensor`, `DLManagedTensor` or `DLManagedTensorVersioned`. Throws
/// `InvalidArgument` unless its type is `T` and its device is `Space`, or if it is read-only and
/// `T` is not const. Booleans are viewed as `const std::uint8_t`.
/// @code
/// const auto input = candor::dlpack::matrix_view<const float>(logits);
/// const auto output = candor::dlpack::matrix_view<float>(gradient);
/// @endcode
template <class T, class Space = Host, class Tensor>
MatrixView<T, Space> matrix_view(const Tensor& tensor) {
  constexpr std::string_view where = "dlpack::matrix_view";
  return detail::dlpack_view<T, Space>(where, detail::dlpack_tensor<T>(where, tensor), 2);
}

/// The same as `matrix_view`, for a tensor with one axis.
/// @code
/// const auto batch = candor::dlpack::vector_view<const std::int64_t>(ids);
/// @endcode
template <class T, class Space = Host, class Tensor>
VectorView<T, Space> vector_view(const Tensor& tensor) {
  constexpr std::string_view where = "dlpack::vector_view";
  return detail::dlpack_view<T, Space>(where, detail::dlpack_tensor<T>(where, tensor), 1).column(0);
}

}  // namespace dlpack
}  // namespace candor
