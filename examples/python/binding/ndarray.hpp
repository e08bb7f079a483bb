#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <candor/core/matrix.hpp>

#include "array.hpp"

// Any framework's arrays on their way in, and NumPy's on their way out.
namespace binding {

namespace nb = nanobind;

using AnyArray = nb::ndarray<nb::ro>;

/// It is good while `source` lasts.
inline Array array_of(const AnyArray& source) {
  if (!source.is_valid()) return {};
  const auto is = [&]<class T>(T) { return source.dtype() == nb::dtype<T>(); };
  // Outputs come this way too, and Python has made those writable.
  Array array{const_cast<void*>(source.data())};
  if (is(float{})) array.dtype = Dtype::float32;
  if (is(double{})) array.dtype = Dtype::float64;
  if (is(Index{})) array.dtype = Dtype::int64;
  if (is(bool{}) || is(std::uint8_t{})) array.dtype = Dtype::byte;
  const int type = source.device_type();
  if (type != nb::device::cpu::value && type != nb::device::cuda_host::value)
    array.device = source.device_id();
  array.axes = static_cast<Index>(source.ndim());
  for (std::size_t n = 0; n < std::min(source.ndim(), array.shape.size()); ++n) {
    array.shape.at(n) = static_cast<Index>(source.shape(n));
    array.strides.at(n) = source.stride(n);
  }
  return array;
}

template <class T>
candor::MatrixView<const T> matrix_of(std::string_view where, std::string_view name,
                                      const AnyArray& source) {
  return Viewer<candor::Host>{where}.matrix<const T>(name, array_of(source));
}

template <class T>
candor::VectorView<const T> vector_of(std::string_view where, std::string_view name,
                                      const AnyArray& source) {
  return Viewer<candor::Host>{where}.vector<const T>(name, array_of(source));
}

template <class Owner, class... Sizes>
nb::object numpy_array(Owner values, Sizes... sizes) {
  auto owner = std::make_unique<Owner>(std::move(values));
  auto* const data = owner->data();
  const nb::capsule keeper{owner.release(),
                           [](void* kept) noexcept { delete static_cast<Owner*>(kept); }};
  return nb::ndarray<nb::numpy, std::remove_pointer_t<decltype(data)>>{
      data, {static_cast<std::size_t>(sizes)...}, keeper}
      .cast();
}

template <class T>
nb::object to_numpy(std::vector<T> values) {
  const std::size_t size = values.size();
  return numpy_array(std::move(values), size);
}

template <class T>
nb::object to_numpy(candor::Matrix<T> values) {
  const Index rows = values.rows();
  const Index columns = values.columns();
  return numpy_array(std::move(values), rows, columns);
}

}  // namespace binding
