#pragma once

#include <cstdint>

#include "candor/core/matrix.hpp"

namespace candor {

/// The memory that an updater reads a batch into. Each member makes room for a field and returns it
/// for writing. Reusing one buffer avoids allocation; the next read into it ends the last one's
/// views.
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
