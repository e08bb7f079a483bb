#pragma once

#include <cstdint>

#include "candor/core/matrix.hpp"

namespace candor {

/// The memory into which a label updater's `read` writes the supervision of a batch. Keep one
/// buffer from batch to batch to avoid allocation. Each read invalidates the views that the last
/// one returned.
///
/// Only your own updater calls the members. Each makes room for one field and returns a view to
/// fill.
/// @code
/// candor::SupervisionBuffer buffer;
/// const auto supervision = method.read(candor::par, ids, buffer);
/// @endcode
template <class T = float, class Space = Host>
class SupervisionBuffer {
 public:
  VectorView<Index, Space> labels(Index rows) { return resized(labels_, rows, 1).column(0); }
  VectorView<T, Space> weights(Index rows) { return resized(weights_, rows, 1).column(0); }
  MatrixView<T, Space> targets(Index rows, Index classes) {
    return resized(targets_, rows, classes);
  }
  MatrixView<T, Space> prior(Index rows, Index classes) { return resized(prior_, rows, classes); }
  MatrixView<std::uint8_t, Space> candidates(Index rows, Index classes) {
    return resized(candidates_, rows, classes);
  }
  VectorView<double, Space> class_totals(Index classes) {
    return resized(class_totals_, classes, 1).column(0);
  }

 private:
  template <class Owner>
  static MatrixView<detail::Element<Owner>, Space> resized(Owner& matrix, Index rows,
                                                           Index columns) {
    matrix.resize(rows, columns);
    return matrix;
  }

  Matrix<Index, Space> labels_;
  Matrix<T, Space> weights_;
  Matrix<T, Space> targets_;
  Matrix<T, Space> prior_;
  Matrix<std::uint8_t, Space> candidates_;
  Matrix<double, Space> class_totals_;
};

}  // namespace candor
