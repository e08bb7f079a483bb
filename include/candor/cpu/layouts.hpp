#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "candor/core/sparse_rows.hpp"
#include "candor/cpu/simd.hpp"

// The two ways to lay a matrix's rows into SIMD registers. Only they know strides and storage
// types, so their loads and stores are compiled once and shared by all kernels.
namespace candor::detail {

/// The rows that a kernel works on at once: `first` onward or, with `order`, `order[first]` onward.
struct RowRange {
  Index first;
  Index count;
  const Index* order = nullptr;

  /// Lanes past the end repeat the last row.
  Index operator[](Index lane) const {
    const Index row = first + std::min(lane, count - 1);
    return order != nullptr ? order[row] : row;
  }
};

/// A register holds one class of as many rows as it has lanes: for few classes or column-major
/// data.
template <class S>
struct RowsAcrossLanes {
  using Backend = S;
  using Real = Lanes<S>;

  static constexpr Index rows = S::width;
  static constexpr Index classes_per_register = 1;

  static Real first_classes() { return 0; }

  template <class Combine>
  static Real fold(Real value, Combine /*combine*/) {
    return value;
  }

  static Real of_class(const typename S::Scalar* values, Index slot) { return values[slot]; }

  static Real pick(const Real* array, Index classes, Real number) {
    if (classes > 2 * rows) {
      const Real place = max(number, 0);
      return S::generate([&](Index lane) {
        return S::lane_of(array + static_cast<Index>(S::lane_of(&place, lane)), lane);
      });
    }
    Real picked = 0;
    Real ahead = number;
    for (Index j = 0; j < classes; ++j, ahead -= 1) picked = select(ahead == 0, array[j], picked);
    return picked;
  }

  template <class U>
  static Real load(VectorView<const U> source, RowRange range) {
    if (source.stride() == 1 && range.count == rows && range.order == nullptr) {
      return S::load(&source[range.first]);
    }
    return gather(source, range);
  }

  template <class U>
  static void store(VectorView<U> target, RowRange range, Real value) {
    if (target.stride() == 1 && range.count == rows) {
      S::store(&target[range.first], value);
    } else {
      S::scatter(&target[range.first], target.stride(), range.count, value);
    }
  }

  template <class U>
  CANDOR_NOINLINE CANDOR_FLATTEN static void load(const MatrixView<const U>& source, RowRange range,
                                                  Real* array, double /*padding*/) {
    const Index classes = source.columns();
    if (source.row_stride() == 0) {
      for (Index j = 0; j < classes; ++j) array[j] = static_cast<typename S::Scalar>(source(0, j));
      return;
    }
    if (source.row_stride() == 1) {
      for (Index j = 0; j < classes; ++j) array[j] = load(source.column(j), range);
      return;
    }
    std::array<const U*, S::size> starts;
    if (range.count == rows && range.order == nullptr) {
      const U* start = &source(range.first, 0);
      unrolled<S::size>(
          [&](auto lane) { starts[lane] = start + Index{lane} * source.row_stride(); });
    } else {
      for (Index lane = 0; lane < rows; ++lane) VectorView{starts}[lane] = &source(range[lane], 0);
    }
    Square square;
    if (source.column_stride() == 1 && classes >= rows) {
      each_square(classes, [&](Index j) {
        unrolled<S::size>([&](auto lane) { square[lane] = S::load(starts[lane] + j); });
        S::transpose(square);
        unrolled<S::size>([&](auto lane) { (array + j)[lane] = square[lane]; });
      });
    } else if (S::template loads_part<U> && source.column_stride() == 1 && classes >= min_part) {
      if constexpr (S::template loads_part<U>) {
        unrolled<S::size>([&](auto lane) { square[lane] = S::load_first(starts[lane], classes); });
        S::transpose(square);
        unrolled<S::size - 1>([&](auto lane) {
          if (Index{lane} < classes) array[lane] = square[lane];
        });
      }
    } else {
      for (Index j = 0; j < classes; ++j) {
        const Index offset = j * source.column_stride();
        array[j] =
            S::generate([&](Index lane) { return starts[static_cast<std::size_t>(lane)][offset]; });
      }
    }
  }

  template <class U>
  CANDOR_NOINLINE CANDOR_FLATTEN static void store(MatrixView<U> target, RowRange range,
                                                   const Real* array) {
    const Index classes = target.columns();
    const bool whole_rows = target.column_stride() == 1 && range.count == rows;
    const auto start = [&](Index lane) { return &target(range.first + lane, 0); };
    Square square;
    if (whole_rows && classes >= rows) {
      each_square(classes, [&](Index j) {
        unrolled<S::size>([&](auto lane) { square[lane] = (array + j)[lane]; });
        S::transpose(square);
        unrolled<S::size>([&](auto lane) { S::store(start(lane) + j, square[lane]); });
      });
    } else if (S::template stores_part<U> && whole_rows && classes >= min_part) {
      if constexpr (S::template stores_part<U>) {
        unrolled<S::size>(
            [&](auto lane) { square[lane] = array[std::min<Index>(lane, classes - 1)]; });
        S::transpose(square);
        unrolled<S::size>([&](auto lane) { S::store_first(start(lane), classes, square[lane]); });
      }
    } else {
      for (Index j = 0; j < classes; ++j) store(target.column(j), range, array[j]);
    }
  }

  CANDOR_NOINLINE static void load(const SparseRows<typename S::Scalar>& source, RowRange range,
                                   Real* array, Index classes) {
    std::fill_n(array, classes, load(source.fill, range));
    for (Index lane = 0; lane < rows; ++lane) {
      source.each(range[lane], [&](Index j, auto value) { S::set_lane(array + j, lane, value); });
    }
  }

  /// Each lane's row, counted from the first of its range.
  static Real row_numbers() { return S::lane_numbers(); }

  /// Writes one number per class, for which it combines the rows.
  template <class T, class Combine>
  static void store_folded(VectorView<T> target, const Real* array, Combine combine) {
    for (Index j = 0; j < target.size(); ++j) target[j] = S::first(S::fold(array[j], combine));
  }

 private:
  using Square = std::array<Real, S::size>;

  /// For fewer classes, moving them one by one costs less than transposing a square.
  static constexpr Index min_part = 3;

  template <class U>
  CANDOR_NOINLINE static Real gather(VectorView<const U> source, RowRange range) {
    return S::generate([&](Index lane) { return source[range[lane]]; });
  }

  /// The last square overlaps the one before it, so that there is no tail.
  template <class Visit>
  static void each_square(Index classes, Visit visit) {
    for (Index j = 0; j < classes; j += rows) visit(std::min(j, classes - rows));
  }
};

/// A register holds adjacent classes of one row, and a row's number is in every lane.
template <class S>
struct ClassesAcrossLanes {
  using Backend = S;
  using Real = Lanes<S>;

  static constexpr Index rows = 1;
  static constexpr Index classes_per_register = S::width;

  static Real first_classes() { return S::lane_numbers(); }

  template <class Combine>
  static Real fold(Real value, Combine combine) {
    return S::fold(value, combine);
  }

  template <class U>
  static Real load(VectorView<const U> source, RowRange range) {
    return static_cast<typename S::Scalar>(source[range[0]]);
  }

  template <class U>
  static void store(VectorView<U> target, RowRange range, Real value) {
    S::scatter(&target[range.first], 1, 1, value);
  }

  static Real of_class(const typename S::Scalar* values, Index slot) {
    static_assert(max_lanes % S::width == 0);
    return S::load(values + slot * S::width);
  }

  static Real pick(const Real* array, Index /*registers*/, Real number) {
    return S::lane_of(array, std::max<Index>(static_cast<Index>(S::first(number)), 0));
  }

  /// Lanes past the last class get `padding`, which a kernel chooses so that they do not count.
  template <class U>
  CANDOR_NOINLINE CANDOR_FLATTEN static void load(const MatrixView<const U>& source, RowRange range,
                                                  Real* array, double padding) {
    using T = typename S::Scalar;
    const VectorView<const U> row = source.row(range[0]);
    Index j = 0;
    if (row.stride() == 1) {
      for (; j + S::width <= row.size(); j += S::width) *array++ = S::load(row.data() + j);
      if (const Index left = row.size() - j; left > 0) {
        *array = select(S::lane_numbers() < left, S::load_first(row.data() + j, left), padding);
      }
      return;
    }
    for (; j < row.size(); j += S::width) {
      *array++ = S::generate([&](Index lane) {
        return j + lane < row.size() ? static_cast<T>(row[j + lane]) : static_cast<T>(padding);
      });
    }
  }

  CANDOR_NOINLINE static void load(const SparseRows<typename S::Scalar>& source, RowRange range,
                                   Real* array, Index classes) {
    const Index last = (classes - 1) / S::width;
    const Real fill = source.fill[range[0]];
    std::fill_n(array, last, fill);
    array[last] = select(S::lane_numbers() < classes - last * S::width, fill, 0);
    source.each(range[0], [&](Index j, auto value) { S::set_lane(array, j, value); });
  }

  /// It leaves out the first `skipped` registers.
  template <class U>
  CANDOR_NOINLINE CANDOR_FLATTEN static void store(const MatrixView<U>& target, RowRange range,
                                                   const Real* array, Index skipped = 0) {
    const VectorView<U> row = target.row(range.first);
    Index j = skipped * S::width;
    array += skipped;
    if (row.stride() == 1) {
      for (; j + S::width <= row.size(); j += S::width) S::store(row.data() + j, *array++);
      if (j < row.size()) S::store_first(row.data() + j, row.size() - j, *array);
      return;
    }
    for (; j < row.size(); j += S::width) {
      S::scatter(&row[j], row.stride(), std::min(S::width, row.size() - j), *array++);
    }
  }

  static Real row_numbers() { return 0; }

  template <class T, class Combine>
  static void store_folded(VectorView<T> target, const Real* array, Combine /*combine*/) {
    store(MatrixView<T>{target.data(), 1, target.size()}, {0, 1}, array);
  }
};

}  // namespace candor::detail
