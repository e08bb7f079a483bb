#pragma once

#include <type_traits>
#include <vector>

#include "candor/cuda/executor.cuh"

// The library's ways to and from a device. Each waits for the stream, and `to_host` also throws as
// `Cuda::synchronize` does.
namespace candor {
namespace detail {

template <class T>
Matrix<T> packed(const Cuda& /*executor*/, MatrixView<const T> source) {
  return Matrix<T>{source};
}

template <class T>
DeviceMatrix<T> packed(const Cuda& executor, MatrixView<const T, Device> source) {
  DeviceMatrix<T> copy(source.rows(), source.columns());
  const auto cells = copy.view();
  each_cell(executor.context(), shape_of(source),
            [=] __device__(Index i, Index j) { cells(i, j) = source(i, j); });
  return copy;
}

/// Rows without gaps go in one piece, and others by way of a packed copy on their own side.
template <class T, class From, class To>
void copy_packed(const Cuda& executor, MatrixView<const T, From> source, VectorView<T, To> target) {
  check_shape(std::is_same_v<To, Host> ? "to_host" : "to_device", "the source", source,
              shape_of(source));
  if ((source.columns() <= 1 || source.column_stride() == 1) &&
      (source.rows() <= 1 || source.row_stride() == source.columns())) {
    return executor.copy(VectorView<const T, From>{source.data(), target.size()}, target);
  }
  const auto copy = packed(executor, source);
  executor.copy(entries_of(copy), target);
}

template <class To, class S>
auto copy_array(const Cuda& executor, const S& source) {
  static_assert(!std::is_same_v<SpaceOf<S>, To>, "candor: the array lies there already");
  const auto view = input_matrix(as_matrix(source));
  std::conditional_t<VectorLike<S>, VectorIn<To, Element<S>>, Matrix<Element<S>, To>> result;
  if constexpr (VectorLike<S>) {
    resize(result, static_cast<Index>(checked_count<Element<S>>("the source", view.rows(), 1)));
  } else {
    result.resize(view.rows(), view.columns());
  }
  copy_packed(executor, view, entries_of(result));
  return result;
}

}  // namespace detail

/// Copies a vector or a matrix to the device, and returns a `DeviceVector` or a `DeviceMatrix`.
/// Every `to_device` and `to_host` waits for the stream.
/// @code
/// const candor::Cuda gpu{stream};
/// const candor::DeviceMatrix<float> outputs = candor::to_device(gpu, logits);
/// auto on_gpu = candor::to_device(gpu, candor::proden(candidates));
/// @endcode
template <class S>
  requires VectorLike<S> || MatrixLike<S>
auto to_device(const Cuda& executor, const S& source) {
  return detail::copy_array<Device>(executor, source);
}

/// Copies a vector or a matrix to the host, and returns a `std::vector` or a `Matrix`. Every
/// `to_host` throws `InvalidArgument` if a kernel has met a bad value since the last wait.
/// @code
/// const candor::Cuda gpu{stream};
/// const candor::Matrix<float> on_host = candor::to_host(gpu, gradient);
/// @endcode
template <class S>
  requires VectorLike<S> || MatrixLike<S>
auto to_host(const Cuda& executor, const S& source) {
  return detail::copy_array<Host>(executor, source);
}

/// Copies the result of `evaluate` or `step` to the host.
template <class Terms>
LossResult<Terms> to_host(const Cuda& executor, const DeviceResult<Terms>& result) {
  return result.unpack(
      detail::entry(executor, VectorView<detail::RowTotals, Device>{result.slot(), 1}, 0));
}

/// Copies a neighbour graph, a label updater or a method to the device, with all that it has
/// learned.
template <class U>
  requires requires(const U& source) { U::state(source); } || requires { U::gives; }
OnDevice<U> to_device(const Cuda& executor, const U& source) {
  static_assert(!std::is_same_v<OnDevice<U>, U>,
                "candor: to move to a device, an updater is a template over its memory space, and "
                "declares its `state`");
  return detail::transferred<OnDevice<U>>(executor, source);
}

/// Copies a neighbour graph, a label updater or a method back to the host, to look at its state or
/// to go on with it on the CPU.
template <class U>
  requires requires(const U& source) { U::state(source); }
typename detail::Rebind<U, Host>::type to_host(const Cuda& executor, const U& source) {
  executor.synchronize();
  return detail::transferred<typename detail::Rebind<U, Host>::type>(executor, source);
}

}  // namespace candor
