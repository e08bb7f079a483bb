#pragma once

#include <type_traits>

#include <Eigen/Core>

#include "candor/core/view.hpp"

// Views as Eigen's types.
namespace candor {
namespace detail {

template <class T, int Columns, int Order>
using EigenStorage =
    std::conditional_t<std::is_const_v<T>,
                       const Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Columns, Order>,
                       Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Columns, Order>>;

}  // namespace detail

/// Returns an `Eigen::Map` of the view's elements, without a copy.
/// @code
/// candor::as_eigen(gradient.view()) *= 0.5F;
/// const float largest = candor::as_eigen(logits.row(0)).maxCoeff();
/// @endcode
template <class T>
auto as_eigen(MatrixView<T> view) {
  using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  return Eigen::Map<detail::EigenStorage<T, Eigen::Dynamic, Eigen::RowMajor>, Eigen::Unaligned,
                    Stride>{view.data(), view.rows(), view.columns(),
                            Stride{view.row_stride(), view.column_stride()}};
}

/// The same for a vector.
template <class T>
auto as_eigen(VectorView<T> view) {
  return Eigen::Map<detail::EigenStorage<T, 1, Eigen::ColMajor>, Eigen::Unaligned,
                    Eigen::InnerStride<>>{view.data(), view.size(),
                                          Eigen::InnerStride<>{view.stride()}};
}

}  // namespace candor
