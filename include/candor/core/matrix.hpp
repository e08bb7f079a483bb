#pragma once

#include <cstddef>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <type_traits>
#include <vector>

#include "candor/core/huge_pages.hpp"
#include "candor/core/view.hpp"

namespace candor {

template <class T>
class DeviceVector;

/// `std::vector<T>` on the host, and `DeviceVector<T>` on a device.
template <class Space, class T>
using VectorIn = std::conditional_t<std::is_same_v<Space, Host>, std::vector<T>, DeviceVector<T>>;

namespace detail {

template <class Array>
void resize(Array& vector, Index size) {
  vector.resize(static_cast<decltype(vector.size())>(size));
}

template <class T>
void resize(std::vector<T>& vector, Index size) {
  const auto count = static_cast<std::size_t>(size);
  if (vector.capacity() == 0) {
    vector.reserve(count);
    ask_for_huge_pages(vector.data(), count * sizeof(T));
  }
  vector.resize(count);
}

/// The number of elements of a matrix, whose bytes an `Index` must be able to count.
template <class T>
std::size_t checked_count(std::string_view where, Index rows, Index columns) {
  constexpr Index most = std::numeric_limits<Index>::max() / Index{sizeof(T)};
  if (rows < 0 || columns < 0 || (columns > 0 && rows > most / columns)) {
    fail(where, "cannot be ", rows, " x ", columns);
  }
  return static_cast<std::size_t>(rows * columns);
}

}  // namespace detail

/// A row-major matrix that owns its elements. It is storage only, and has no arithmetic. Row and
/// column numbers are not checked.
/// @code
/// candor::Matrix<float> table(rows, K);  // zeros
/// table(0, 1) = 0.5F;
/// const candor::Matrix<double> two_by_three{{1, 2, 3}, {4, 5, 6}};
/// @endcode
template <class T, class MemorySpace = Host>
class Matrix {
 public:
  using Space = MemorySpace;

  Matrix() = default;

  /// Its elements are 0 on the host, and unspecified on a device.
  Matrix(Index rows, Index columns) { resize(rows, columns); }

  /// Every element is `value`. This is only for the host.
  Matrix(Index rows, Index columns, T value) : Matrix(rows, columns) {
    elements_.assign(elements_.size(), value);
  }

  /// Copies a list of rows. Throws `InvalidArgument` if their lengths differ.
  Matrix(std::initializer_list<std::initializer_list<T>> rows) {
    resize(std::ssize(rows), std::empty(rows) ? 0 : std::ssize(*rows.begin()));
    T* next = data();
    for (const auto& row : rows) {
      if (std::ssize(row) != columns_) {
        detail::fail("Matrix", "a row has ", row.size(), " entries, but the first has ", columns_);
      }
      for (const T& entry : row) *next++ = entry;
    }
  }

  /// A copy of any matrix, its elements converted to `T`.
  template <MatrixLike S>
  explicit Matrix(const S& source) {
    const auto view = detail::input_matrix(source);
    resize(view.rows(), view.columns());
    for (Index i = 0; i < rows_; ++i) {
      for (Index j = 0; j < columns_; ++j) (*this)(i, j) = static_cast<T>(view(i, j));
    }
  }

  /// Changes the shape, and leaves the elements unspecified. It allocates only beyond the largest
  /// size so far.
  void resize(Index rows, Index columns) {
    detail::resize(elements_,
                   static_cast<Index>(detail::checked_count<T>("Matrix", rows, columns)));
    rows_ = rows;
    columns_ = columns;
  }

  [[nodiscard]] T* data() { return elements_.data(); }
  [[nodiscard]] const T* data() const { return elements_.data(); }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index row_stride() const { return columns_; }
  [[nodiscard]] Index column_stride() const { return 1; }

  [[nodiscard]] MatrixView<T, Space> view() { return *this; }
  [[nodiscard]] MatrixView<const T, Space> view() const { return *this; }
  [[nodiscard]] VectorView<T, Space> row(Index i) { return view().row(i); }
  [[nodiscard]] VectorView<const T, Space> row(Index i) const { return view().row(i); }
  /// An element. This is only for the host.
  T& operator()(Index row, Index column) { return MatrixView<T>{*this}(row, column); }
  const T& operator()(Index row, Index column) const {
    return MatrixView<const T>{*this}(row, column);
  }

  friend bool operator==(const Matrix&, const Matrix&) = default;

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  VectorIn<Space, T> elements_;
};

}  // namespace candor
