#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include <ATen/core/Tensor.h>

#include "candor/core/view.hpp"

namespace candor::libtorch::detail {

using namespace candor::detail;  // NOLINT(google-build-using-namespace)

/// Makes checked views of the tensors of one call, which must all lie on its device.
template <class Space>
struct Viewer {
  std::string_view where;
  c10::Device device;

  template <class T>
  [[nodiscard]] MatrixView<T, Space> matrix(std::string_view name, const at::Tensor& tensor) const {
    T* first = data<T>(name, tensor, 2);
    return {first, tensor.size(0), tensor.size(1), tensor.stride(0), tensor.stride(1)};
  }

  template <class T>
  [[nodiscard]] VectorView<T, Space> vector(std::string_view name, const at::Tensor& tensor) const {
    T* first = data<T>(name, tensor, 1);
    return {first, tensor.size(0), tensor.stride(0)};
  }

  /// An undefined tensor gives a view that counts as not passed.
  template <class T>
  [[nodiscard]] VectorView<T, Space> optional(std::string_view name,
                                              const at::Tensor& tensor) const {
    return tensor.defined() ? vector<T>(name, tensor) : VectorView<T, Space>{};
  }

 private:
  template <class T>
  [[nodiscard]] T* data(std::string_view name, const at::Tensor& tensor, Index axes) const {
    constexpr c10::ScalarType wanted = c10::CppTypeToScalarType<std::remove_const_t<T>>::value;
    if (!tensor.defined()) fail(where, name, " is not given");
    if (tensor.device() != device)
      fail(where, name, " lies on ", tensor.device().str(), ", but must lie on ", device.str());
    if (tensor.layout() != at::kStrided || tensor.is_nested() || tensor.is_neg() ||
        !tensor.has_storage()) {
      fail(where, name, " must be a plain, dense tensor");
    }
    if (tensor.dim() != axes)
      fail(where, name, " has ", tensor.dim(), " axes, but must have ", axes);
    const bool mask = std::is_same_v<T, const std::uint8_t> && tensor.scalar_type() == at::kBool;
    if (tensor.scalar_type() != wanted && !mask) {
      fail(where, name, " holds ", c10::toString(tensor.scalar_type()), ", but must hold ",
           c10::toString(wanted));
    }
    if constexpr (std::is_const_v<T>) {
      return static_cast<T*>(tensor.const_data_ptr());
    } else {
      return static_cast<T*>(tensor.mutable_data_ptr());
    }
  }
};

/// Where a view in `Space` of `tensor` has to lie.
template <class Space>
Viewer<Space> viewer_of(std::string_view where, const at::Tensor& tensor) {
  if constexpr (std::is_same_v<Space, Host>) return {where, at::kCPU};
  return {where, tensor.defined() && tensor.is_cuda() ? tensor.device() : c10::Device{at::kCUDA}};
}

// The next three copy only a tensor of another type, and leave an undefined one so.

inline at::Tensor as_indices(std::string_view where, std::string_view name,
                             const at::Tensor& tensor) {
  if (!tensor.defined() || tensor.scalar_type() == at::kLong) return tensor;
  if (!c10::isIntegralType(tensor.scalar_type(), /*includeBool=*/false)) {
    fail(where, name, " holds ", c10::toString(tensor.scalar_type()), ", but must hold integers");
  }
  return tensor.to(at::kLong);
}

inline at::Tensor as_numbers(std::string_view where, std::string_view name,
                             const at::Tensor& tensor, c10::ScalarType type) {
  if (!tensor.defined()) return tensor;
  if (tensor.is_complex()) fail(where, name, " holds complex numbers");
  return tensor.scalar_type() == type ? tensor : tensor.detach().to(type);
}

inline at::Tensor as_mask(std::string_view where, const at::Tensor& tensor) {
  if (!tensor.defined() || tensor.scalar_type() == at::kByte || tensor.scalar_type() == at::kBool)
    return tensor;
  return as_indices(where, "candidates", tensor).ne(0);
}

}  // namespace candor::libtorch::detail
