#pragma once

#include <cstddef>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <type_traits>
#include <vector>

#include "candor/core/error.hpp"
#include "candor/core/view.hpp"

namespace candor {

namespace detail {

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

/// A row-major matrix that owns its elements. It is storage only: it has no arithmetic.
template <class T>
class Matrix {
 public:
  Matrix() = default;

  Matrix(Index rows, Index columns, T value = T{}) {
    resize(rows, columns);
    elements_.assign(elements_.size(), value);
  }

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

  /// Leaves the elements unspecified, and allocates only beyond the largest size so far.
  void resize(Index rows, Index columns) {
    elements_.resize(detail::checked_count<T>("Matrix", rows, columns));
    rows_ = rows;
    columns_ = columns;
  }

  [[nodiscard]] T* data() { return elements_.data(); }
  [[nodiscard]] const T* data() const { return elements_.data(); }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index row_stride() const { return columns_; }
  [[nodiscard]] Index column_stride() const { return 1; }

  [[nodiscard]] MatrixView<T> view() { return *this; }
  [[nodiscard]] MatrixView<const T> view() const { return *this; }
  [[nodiscard]] VectorView<T> row(Index i) { return view().row(i); }
  [[nodiscard]] VectorView<const T> row(Index i) const { return view().row(i); }
  T& operator()(Index row, Index column) { return view()(row, column); }
  const T& operator()(Index row, Index column) const { return view()(row, column); }

  friend bool operator==(const Matrix&, const Matrix&) = default;

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<T> elements_;
};

template <class T>
class DeviceMatrix;

namespace detail {

template <class Space, class T>
using MatrixIn = std::conditional_t<std::is_same_v<Space, Host>, Matrix<T>, DeviceMatrix<T>>;

}  // namespace detail

}  // namespace candor
