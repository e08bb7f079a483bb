#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <type_traits>

#include "candor/core/view.hpp"

// Checks on what a view itself says: its space, shape and strides.
namespace candor::detail {

struct Shape {
  Index rows;
  Index columns;
};

constexpr Shape shape_of(const auto& matrix) { return {matrix.rows(), matrix.columns()}; }

template <class Executor, class... Views>
constexpr void check_space(const Views&... /*views*/) {
  static_assert((std::is_same_v<typename Views::Space, typename Executor::Space> && ...),
                "candor: an argument lies in another memory space than the executor's");
}

inline Index checked_classes(std::string_view where, Index classes) {
  return checked(where, "the number of classes", classes, {'[', 1, max_classes, ']'});
}

/// The shape of a matrix with a column per class. Without rows it may also be without columns.
template <class T, class Space>
Shape checked_shape(std::string_view where, std::string_view name, MatrixView<T, Space> matrix) {
  if (matrix.rows() < 0) fail(where, name, " has ", matrix.rows(), " rows");
  if (matrix.rows() > 0) checked_classes(where, matrix.columns());
  if (!matrix.empty() && matrix.data() == nullptr) fail(where, name, " is a null pointer");
  return shape_of(matrix);
}

template <class T, class Space>
void check_size(std::string_view where, std::string_view name, VectorView<T, Space> vector,
                Index size) {
  if (vector.size() != size) {
    fail(where, name, " has ", vector.size(), " entries, but must have ", size);
  }
  if (size > 0 && vector.data() == nullptr) fail(where, name, " is a null pointer");
  if (!std::is_const_v<T> && size > 1 && vector.stride() == 0) {
    fail(where, name, " is an output, so its stride must not be 0");
  }
}

template <class T, class Space>
void check_shape(std::string_view where, std::string_view name, MatrixView<T, Space> matrix,
                 Shape shape) {
  if (matrix.rows() != shape.rows || (shape.rows > 0 && matrix.columns() != shape.columns)) {
    fail(where, name, " is ", matrix.rows(), " x ", matrix.columns(), ", but must be ", shape.rows,
         " x ", shape.columns);
  }
  if (!matrix.empty() && matrix.data() == nullptr) fail(where, name, " is a null pointer");
}

/// Whether two views of one shape share an element at different places in them. It sees the usual
/// slips, a shifted block and a rearrangement, and not every overlap that strides can make.
template <class T, class U, class Space>
bool overlap_out_of_step(MatrixView<T, Space> a, MatrixView<U, Space> b) {
  const auto address = [](const void* pointer) { return std::bit_cast<std::intptr_t>(pointer); };
  const Index bytes = address(a.data()) - address(b.data());
  const bool same_layout = sizeof(T) == sizeof(U) &&
                           (a.rows() == 1 || a.row_stride() == b.row_stride()) &&
                           (a.columns() == 1 || a.column_stride() == b.column_stride());
  if (bytes == 0) return !same_layout;
  if (!same_layout) return false;
  if (a.rows() == 1 ||
      (a.columns() > 1 && std::abs(a.row_stride()) < std::abs(a.column_stride()))) {
    a = a.transposed();
  }
  if (a.rows() == 1) return false;
  const Index shift = std::abs(bytes) / Index{sizeof(T)};
  const Index down = std::abs(a.row_stride());
  const Index across = std::max<Index>(std::abs(a.column_stride()), 1);
  const auto reaches = [&](Index rows) {
    const Index rest = std::abs(shift - rows * down);
    return rows < a.rows() && rest % across == 0 && rest / across < a.columns();
  };
  return reaches(shift / down) || reaches(shift / down + 1);
}

/// An output has the input's shape, and may be the input itself but not a rearrangement of it.
template <class T, class U, class Space>
void check_output(std::string_view where, std::string_view name, MatrixView<T, Space> output,
                  MatrixView<const U, Space> input) {
  check_shape(where, name, output, shape_of(input));
  if (output.empty()) return;
  const Index down = output.rows() > 1 ? std::abs(output.row_stride()) : -1;
  const Index across = output.columns() > 1 ? std::abs(output.column_stride()) : -1;
  const bool interleaved = down > 0 && across > 0 && down <= across * (output.columns() - 1) &&
                           across <= down * (output.rows() - 1);
  if (down == 0 || across == 0 || interleaved) {
    fail(where, name, " is an output, but its strides (", output.row_stride(), ", ",
         output.column_stride(), ") make its rows or columns overlap");
  }
  if (overlap_out_of_step(output, input)) {
    fail(where, name, " shares the input's memory, but is not the input itself");
  }
}

/// An output shares no memory with another matrix of its shape.
template <class T, class U, class Space>
void check_apart(std::string_view where, std::string_view name, MatrixView<T, Space> output,
                 std::string_view other_name, MatrixView<U, Space> other) {
  if (output.empty()) return;
  if (static_cast<const void*>(output.data()) == other.data() ||
      overlap_out_of_step(output, other)) {
    fail(where, name, " cannot overwrite ", other_name);
  }
}

}  // namespace candor::detail
