#pragma once

#include <concepts>
#include <iterator>
#include <type_traits>

#include "candor/core/error.hpp"

namespace candor {
namespace detail {

// Eigen's types are recognised by their members, so that no Eigen header is needed.
template <class S>
concept EigenDense = requires(S& source) {
  source.data();
  source.rowStride();
  source.colStride();
};

template <class S>
concept EigenVector = EigenDense<S> && (std::remove_cvref_t<S>::IsVectorAtCompileTime != 0);

template <class S>
concept Contiguous = !EigenDense<S> && requires(S& source) {
  std::data(source);
  std::size(source);
  { std::begin(source) } -> std::contiguous_iterator;
};

template <class S>
concept StridedVector = !EigenDense<S> && requires(S& source) {
  source.data();
  source.stride();
};

template <class S>
concept StridedMatrix = requires(S& source) {
  source.data();
  source.row_stride();
  source.column_stride();
};

/// What `S` points to, const if it cannot be written through.
template <class S>
using Pointee = std::remove_pointer_t<decltype(std::data(std::declval<S&>()))>;

template <class S>
using Element = std::remove_const_t<Pointee<S>>;

template <class S>
struct SpaceTrait : std::type_identity<Host> {};

template <class S>
  requires requires { typename S::Space; }
struct SpaceTrait<S> : std::type_identity<typename S::Space> {};

template <class S>
using SpaceOf = typename SpaceTrait<std::remove_cvref_t<S>>::type;

template <class S, class T, class Space>
concept ViewableAs = std::same_as<SpaceOf<S>, Space> &&
                     (std::same_as<Pointee<S>, T> || std::same_as<const Pointee<S>, T>);

}  // namespace detail

/// A `VectorView`, a contiguous range (`std::vector`, `std::span`, an array) or an Eigen vector.
template <class S>
concept VectorLike = detail::StridedVector<S> || detail::Contiguous<S> || detail::EigenVector<S>;

/// A `MatrixView`, a `Matrix`, or an Eigen matrix, map or block of either storage order. An
/// Eigen expression needs `.eval()`.
template <class S>
concept MatrixLike = detail::StridedMatrix<S> || detail::EigenDense<S>;  // Or add .eval().

/// A view of a sequence whose memory it does not own. The stride counts elements, not bytes. Any
/// `VectorLike` converts to it without a copy, and must outlive it. Positions are not checked.
/// @code
/// const candor::VectorView all{labels};
/// const candor::VectorView<const candor::Index> every_second{labels.data(), all.size() / 2, 2};
/// @endcode
template <class T, class MemorySpace = Host>
class VectorView {
 public:
  using Space = MemorySpace;

  constexpr VectorView() : stride_{0} {}

  constexpr VectorView(T* data, Index size, Index stride = 1)
      : data_{data}, size_{size}, stride_{stride} {}

  template <VectorLike S>
    requires(detail::ViewableAs<S, T, Space> && !std::same_as<std::remove_cvref_t<S>, VectorView>)
  constexpr VectorView(S&& source)
      : data_{std::data(source)}, size_{static_cast<Index>(std::size(source))} {
    if constexpr (detail::StridedVector<S>) {
      stride_ = source.stride();
    } else if constexpr (detail::EigenVector<S>) {
      stride_ = source.rows() == 1 ? source.colStride() : source.rowStride();
    }
  }

  [[nodiscard]] constexpr T* data() const { return data_; }
  [[nodiscard]] constexpr Index size() const { return size_; }
  [[nodiscard]] constexpr Index stride() const { return stride_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  constexpr T& operator[](Index i) const { return data_[i * stride_]; }

  /// The `count` elements from `first` on.
  [[nodiscard]] constexpr VectorView slice(Index first, Index count) const {
    return {data_ + first * stride_, count, stride_};
  }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
  Index stride_ = 1;
};

template <VectorLike S>
VectorView(S&&) -> VectorView<detail::Pointee<S>, detail::SpaceOf<S>>;

/// A view of a matrix whose memory it does not own, with a row for each sample. Use it to pass your
/// own arrays without a copy. Strides count elements, not bytes. Any `MatrixLike` converts to it,
/// and must outlive it. Row and column numbers are not checked.
/// @code
/// const candor::MatrixView row_major{logits.data(), rows, K};
/// const candor::MatrixView column_major{logits.data(), rows, K, 1, rows};
/// const auto first_ten_rows = row_major.slice(0, 10);
/// @endcode
template <class T, class MemorySpace = Host>
class MatrixView {
 public:
  using Space = MemorySpace;

  constexpr MatrixView() = default;

  /// Element (i, j) is `data[i * row_stride + j * column_stride]`.
  constexpr MatrixView(T* data, Index rows, Index columns, Index row_stride, Index column_stride)
      : data_{data},
        rows_{rows},
        columns_{columns},
        row_stride_{row_stride},
        column_stride_{column_stride} {}

  /// Row-major and without gaps.
  constexpr MatrixView(T* data, Index rows, Index columns)
      : MatrixView{data, rows, columns, columns, 1} {}

  /// Row-major over a contiguous range. Throws `InvalidArgument` unless its size is
  /// `rows * columns`.
  template <detail::Contiguous S>
    requires(detail::ViewableAs<S, T, Space> && !std::is_array_v<std::remove_reference_t<S>>)
  MatrixView(S&& source, Index rows, Index columns) : MatrixView{std::data(source), rows, columns} {
    if (rows < 0 || columns < 0 || static_cast<Index>(std::size(source)) != rows * columns) {
      detail::fail("MatrixView", std::size(source), " elements do not make ", rows, " x ", columns);
    }
  }

  template <detail::StridedMatrix S>
    requires(detail::ViewableAs<S, T, Space> && !std::same_as<std::remove_cvref_t<S>, MatrixView>)
  constexpr MatrixView(S&& source)
      : MatrixView{source.data(), source.rows(), source.columns(), source.row_stride(),
                   source.column_stride()} {}

  template <detail::EigenDense S>
    requires detail::ViewableAs<S, T, Space>
  constexpr MatrixView(S&& source)
      : MatrixView{source.data(), source.rows(), source.cols(), source.rowStride(),
                   source.colStride()} {}

  [[nodiscard]] constexpr T* data() const { return data_; }
  [[nodiscard]] constexpr Index rows() const { return rows_; }
  [[nodiscard]] constexpr Index columns() const { return columns_; }
  [[nodiscard]] constexpr Index row_stride() const { return row_stride_; }
  [[nodiscard]] constexpr Index column_stride() const { return column_stride_; }
  [[nodiscard]] constexpr bool empty() const { return rows_ == 0 || columns_ == 0; }

  constexpr T& operator()(Index row, Index column) const {
    return data_[row * row_stride_ + column * column_stride_];
  }

  [[nodiscard]] constexpr VectorView<T, Space> row(Index i) const {
    return {data_ + i * row_stride_, columns_, column_stride_};
  }

  [[nodiscard]] constexpr VectorView<T, Space> column(Index j) const { return transposed().row(j); }

  /// The `count` rows from `first` on.
  [[nodiscard]] constexpr MatrixView slice(Index first, Index count) const {
    return {data_ + first * row_stride_, count, columns_, row_stride_, column_stride_};
  }

  [[nodiscard]] constexpr MatrixView transposed() const {
    return {data_, columns_, rows_, column_stride_, row_stride_};
  }

 private:
  T* data_ = nullptr;
  Index rows_ = 0;
  Index columns_ = 0;
  Index row_stride_ = 0;
  Index column_stride_ = 0;
};

template <MatrixLike S>
MatrixView(S&&) -> MatrixView<detail::Pointee<S>, detail::SpaceOf<S>>;

template <detail::Contiguous S>
  requires(!std::is_array_v<std::remove_reference_t<S>>)
MatrixView(S&&, Index, Index) -> MatrixView<detail::Pointee<S>>;

namespace detail {

template <VectorLike S>
constexpr VectorView<const Element<S>, SpaceOf<S>> input_vector(const S& source) {
  return source;
}

template <MatrixLike S>
constexpr MatrixView<const Element<S>, SpaceOf<S>> input_matrix(const S& source) {
  return source;
}

template <MatrixLike S>
constexpr auto output_matrix(S& source) {
  static_assert(!std::is_const_v<Pointee<S>>, "candor: an output must not be const");
  return MatrixView<Pointee<S>, SpaceOf<S>>(source);
}

/// A view as a kernel takes it: to a kernel, its executor's memory is ordinary memory.
template <class T, class Space>
constexpr VectorView<T> local(VectorView<T, Space> view) {
  return {view.data(), view.size(), view.stride()};
}

template <class T, class Space>
constexpr MatrixView<T> local(MatrixView<T, Space> view) {
  return {view.data(), view.rows(), view.columns(), view.row_stride(), view.column_stride()};
}

template <class S>
  requires(MatrixLike<S> || VectorLike<S>) && (!std::is_trivially_copyable_v<S>)
constexpr auto local(S& owner) {
  if constexpr (VectorLike<S>) {
    return local(VectorView(owner));
  } else {
    return local(MatrixView(owner));
  }
}

template <class T, class Space>
constexpr MatrixView<T, Space> left_columns(MatrixView<T, Space> table, Index count) {
  return table.transposed().slice(0, count).transposed();
}

/// A vector as a matrix of one column.
template <class T, class Space>
constexpr MatrixView<T, Space> as_column(VectorView<T, Space> view) {
  return {view.data(), view.size(), 1, view.stride(), 1};
}

/// A matrix as it is, and a vector as one column.
template <class S>
constexpr auto as_matrix(S& source) {
  if constexpr (VectorLike<S>) {
    return as_column(VectorView(source));
  } else {
    return MatrixView(source);
  }
}

/// Whether an optional argument was passed. A view of an unsized container has no data either, but
/// unlike a default view it has a stride, so it counts as passed and its size is then refused.
template <class T, class Space>
constexpr bool given(VectorView<T, Space> view) {
  return view.data() != nullptr || view.stride() != 0;
}

template <class T, class Space>
constexpr bool given(const MatrixView<T, Space>& view) {
  return view.data() != nullptr || view.row_stride() != 0 || view.column_stride() != 0;
}

}  // namespace detail
}  // namespace candor
