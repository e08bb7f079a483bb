#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <candor/core/view.hpp>

// Arrays as plain data, so that the file for the GPU needs nothing of Python's.
namespace binding {

using candor::Index;

enum class Dtype : std::uint8_t { other, float32, float64, int64, byte };

template <class T>
constexpr Dtype dtype_of() {
  if (std::is_same_v<T, float>) return Dtype::float32;
  if (std::is_same_v<T, double>) return Dtype::float64;
  return std::is_same_v<T, Index> ? Dtype::int64 : Dtype::byte;
}

/// It owns nothing. A default one is not given.
struct Array {
  void* data = nullptr;
  Dtype dtype = Dtype::other;
  /// The GPU's number, or -1 for the host.
  int device = -1;
  Index axes = -1;
  std::array<Index, 2> shape{};
  std::array<Index, 2> strides{};

  [[nodiscard]] bool defined() const { return axes >= 0; }
};

/// Makes checked views of the arrays of one call, which must all lie on its device.
template <class Space>
struct Viewer {
  std::string_view where;
  int device = -1;

  template <class T>
  [[nodiscard]] candor::MatrixView<T, Space> matrix(std::string_view name,
                                                    const Array& array) const {
    return {data<T>(name, array, 2), array.shape[0], array.shape[1], array.strides[0],
            array.strides[1]};
  }

  template <class T>
  [[nodiscard]] candor::VectorView<T, Space> vector(std::string_view name,
                                                    const Array& array) const {
    return {data<T>(name, array, 1), array.shape[0], array.strides[0]};
  }

  /// An array that is not given has a view that counts as not passed.
  template <class T>
  [[nodiscard]] candor::VectorView<T, Space> optional(std::string_view name,
                                                      const Array& array) const {
    return array.defined() ? vector<T>(name, array) : candor::VectorView<T, Space>{};
  }

  template <class T>
  [[nodiscard]] T* data(std::string_view name, const Array& array, Index axes) const {
    using candor::detail::fail;
    if (!array.defined()) fail(where, name, " is not given");
    if (array.axes != axes) fail(where, name, " has ", array.axes, " axes, but must have ", axes);
    if (array.device != device) fail(where, name, " lies on another device");
    if (array.dtype != dtype_of<std::remove_const_t<T>>())
      fail(where, name, " holds numbers of the wrong type");
    return static_cast<T*>(array.data);
  }
};

}  // namespace binding
