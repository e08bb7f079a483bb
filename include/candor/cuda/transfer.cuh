#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include "candor/cuda/executor.cuh"

// The library's ways to and from a device. Each waits for the stream, and `to_host` also throws as
// `Cuda::synchronize` does.
namespace candor {
namespace detail {

template <class T>
void upload(const Cuda& executor, T* target, const T* source, Index count = 1) {
  executor.context().copy(target, source, count, cudaMemcpyHostToDevice);
}

template <class T>
void download(const Cuda& executor, T* target, const T* source, Index count = 1) {
  executor.synchronize();
  executor.context().copy(target, source, count, cudaMemcpyDeviceToHost);
}

template <class T>
T downloaded(const Cuda& executor, const T* source) {
  T value{};
  download(executor, &value, source);
  return value;
}

template <class View>
bool is_gapless(View view) {
  return (view.columns() <= 1 || view.column_stride() == 1) &&
         (view.rows() <= 1 || view.row_stride() == view.columns());
}

template <class T>
void upload_matrix(const Cuda& executor, T* target, MatrixView<const T> source) {
  check_shape("to_device", "the source", source, shape_of(source));
  const Matrix<T> copy = is_gapless(source) ? Matrix<T>{} : Matrix<T>{source};
  upload(executor, target, is_gapless(source) ? source.data() : copy.data(),
         source.rows() * source.columns());
}

template <class T>
void download_matrix(const Cuda& executor, T* target, MatrixView<const T, Device> source) {
  check_shape("to_host", "the source", source, shape_of(source));
  const Index count = source.rows() * source.columns();
  if (is_gapless(source)) return download(executor, target, source.data(), count);
  DeviceMatrix<T> copy{source.rows(), source.columns()};
  const MatrixView<T, Device> packed = copy;
  each_cell(executor.context(), shape_of(source),
            [=] __device__(Index i, Index j) { packed(i, j) = source(i, j); });
  download(executor, target, packed.data(), count);
}

}  // namespace detail

/// A copy of a vector or a matrix on the device.
template <VectorLike S>
DeviceVector<detail::Element<S>> to_device(const Cuda& executor, const S& source) {
  const auto view = detail::input_vector(source);
  DeviceVector<detail::Element<S>> result{view.size()};
  detail::upload_matrix(executor, result.data(), detail::as_column(view));
  return result;
}

/// A copy on the device.
template <MatrixLike S>
  requires(!VectorLike<S>)
DeviceMatrix<detail::Element<S>> to_device(const Cuda& executor, const S& source) {
  const auto view = detail::input_matrix(source);
  DeviceMatrix<detail::Element<S>> result{view.rows(), view.columns()};
  detail::upload_matrix(executor, result.data(), view);
  return result;
}

/// A copy of a vector or a matrix on the host.
template <VectorLike S>
std::vector<detail::Element<S>> to_host(const Cuda& executor, const S& source) {
  const auto view = detail::input_vector(source);
  std::vector<detail::Element<S>> result(
      detail::checked_count<detail::Element<S>>("to_host", view.size(), 1));
  detail::download_matrix(executor, result.data(), detail::as_column(view));
  return result;
}

/// A copy on the host.
template <MatrixLike S>
Matrix<detail::Element<S>> to_host(const Cuda& executor, const S& source) {
  const auto view = detail::input_matrix(source);
  Matrix<detail::Element<S>> result(view.rows(), view.columns());
  detail::download_matrix(executor, result.data(), view);
  return result;
}

/// A copy on the host.
template <class Terms>
LossResult<Terms> to_host(const Cuda& executor, const DeviceResult<Terms>& result) {
  return result.unpack(detail::downloaded(executor, result.slot()));
}

}  // namespace candor
