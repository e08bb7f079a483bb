#pragma once

#include <Eigen/Cholesky>

#include "candor/core/matrix.hpp"
#include "candor/core/scratch.hpp"
#include "candor/core/team.hpp"
#include "candor/math/eigen.hpp"

// The ridge regression's small dense algebra, by Eigen. It keeps to products of a matrix and a
// vector: Eigen's blocked kernels round by the size of the cache, and assume their caller's
// alignment in a program of mixed flags. As templates, they are compiled only where they are used.
namespace candor::detail {

/// A matrix W for which W'W is the inverse of `sign * matrix + shift * I`. That must be symmetric
/// and positive definite; pivots that rounding has made smaller than `least` are raised.
template <class = void>
CANDOR_NOINLINE CANDOR_FLATTEN Matrix<float> inverse_cholesky(MatrixView<const float> matrix,
                                                              double sign, double shift,
                                                              double least) {
  // With P A P' = L D L', W is D^(-1/2) L^-1 P.
  const Index size = matrix.rows();
  Matrix<double> memory{matrix};
  Eigen::Map<Eigen::MatrixXd> shifted{memory.data(), size, size};
  shifted *= sign;
  shifted.diagonal().array() += shift;
  const Eigen::LDLT<Eigen::Ref<Eigen::MatrixXd>> factors{shifted};
  Matrix<double> vectors(3, size);
  Eigen::Map<Eigen::VectorXd> scales{vectors.row(0).data(), size};
  Eigen::Map<Eigen::VectorXd> order{vectors.row(1).data(), size};
  Eigen::Map<Eigen::VectorXd> column{vectors.row(2).data(), size};
  scales = factors.vectorD().cwiseMax(least).cwiseSqrt().cwiseInverse();
  for (Index j = 0; j < size; ++j) order[j] = static_cast<double>(j);
  order = factors.transpositionsP() * order;
  Matrix<float> inverse(size, size);
  for (Index j = 0; j < size; ++j) {
    const Index rest = size - j;
    column.setUnit(j);
    shifted.bottomRightCorner(rest, rest)
        .triangularView<Eigen::UnitLower>()
        .solveInPlace(column.tail(rest));
    as_eigen(inverse.view()).col(static_cast<Index>(order[j])) =
        column.cwiseProduct(scales).cast<float>();
  }
  return inverse;
}

CANDOR_FLATTEN void add_multiple(auto& sums, float factor, const auto& amount) {
  as_eigen(output_matrix(sums)) += factor * as_eigen(input_matrix(amount));
}

/// Turns a group's fitted values into those without it. Its residuals without it are (I - H)^-1
/// times those with it, and `factor` is the `inverse_cholesky` of I - H.
template <class = void>
CANDOR_NOINLINE CANDOR_FLATTEN void leave_out(MatrixView<const float> factor,
                                              MatrixView<const float> targets,
                                              MatrixView<float> fitted) {
  if (targets.rows() == 1) {
    const float* y = targets.data();
    const float inverse = factor(0, 0) * factor(0, 0);
    each_entry(fitted.row(0),
               [=](Index j, float& value) { value = y[j] - inverse * (y[j] - value); });
    return;
  }
  const Scratch<float> half{targets.rows(), targets.columns()};
  const auto w = as_eigen(factor);
  const auto y = as_eigen(targets);
  as_eigen(fitted) = y - as_eigen(fitted);
  as_eigen(half.matrix()) = w.lazyProduct(as_eigen(fitted));
  as_eigen(fitted) = y - w.transpose().lazyProduct(as_eigen(half.matrix()));
}

}  // namespace candor::detail
