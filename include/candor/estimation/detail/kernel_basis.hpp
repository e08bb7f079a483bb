#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "candor/core/random.hpp"
#include "candor/estimation/detail/ridge.hpp"
#include "candor/estimation/predictor.hpp"
#include "candor/index/exact_index.hpp"

namespace candor::detail {

/// From the products of points and centres to exp(-distance / width), in place.
struct LaplaceKernel {
  static constexpr int arrays = 1;

  MatrixView<float> products;
  VectorView<const float> point_squares;
  const float* centre_squares;
  double inverse_width;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto values = row.load(MatrixView<const float>{products}, 0);
    const auto own = row.load(point_squares);
    row.write(values, &products, [&](const auto& j) {
      const auto square = fma(values[j], -2, own + Row::of_class(centre_squares, j));
      return exp_non_positive(-sqrt(math::max(square, 0)) * inverse_width);
    });
  }
};

inline std::vector<float> squared_lengths(MatrixView<const float> rows) {
  std::vector<double> squares;
  squares.reserve(static_cast<std::size_t>(rows.rows()));
  for (Index i = 0; i < rows.rows(); ++i) squares.push_back(sum_of_squares(rows.slice(i, 1)));
  return padded(squares);
}

/// The functions of a point that a regression is linear in: its similarity to each centre or,
/// without centres, its columns.
struct KernelBasis {
  Matrix<float> centres{};
  double width = 1;

  /// Each centre is the mean of the distinct rows around a random one, so that it is no copy of a
  /// row. Too few rows get no centre.
  template <class E>
  static KernelBasis among(const E& executor, const TrainingPoints& rows, Index most,
                           std::uint64_t seed) {
    std::vector<Index> distinct = rows.copies.first_rows();
    const Index count = std::min(most, std::ssize(distinct) / 2);
    const double spread = sum_of_squares(rows.points) / static_cast<double>(rows.points.rows());
    if (count < 3 || spread == 0) return {};
    random_for(Stream::kernel_centres, seed, 0).shuffle(distinct);
    const Index members = std::clamp<Index>(std::ssize(distinct) / count, 4, 16);
    distinct.resize(std::min(distinct.size(), static_cast<std::size_t>(4 * members * count)));
    const Matrix<float> points = rows_at(executor, rows.points, distinct);
    NeighbourGraph nearest;
    ExactIndex{{Metric::euclidean}}
        .prepare(executor, points)
        .query(executor, points.view().slice(0, count), members, nearest);
    return {means_of(points, nearest.neighbours), 0.8 * std::sqrt(spread)};
  }

  [[nodiscard]] bool is_linear() const { return centres.rows() == 0; }
  [[nodiscard]] Index size(Index columns) const { return is_linear() ? columns : centres.rows(); }

  template <class E>
  void expand(const E& executor, MatrixView<const float> points, MatrixView<float> output) const {
    if (is_linear()) {
      for (Index i = 0; i < points.rows(); ++i) {
        for (Index j = 0; j < points.columns(); ++j) output(i, j) = points(i, j);
      }
      return;
    }
    executor.multiply(points, centres.view().transposed(), output);
    executor.for_each_row(
        MatrixView<const float>{output},
        LaplaceKernel{output, squared_lengths(points), squared_lengths(centres).data(), 1 / width});
  }

  /// The matrix that makes a plain ridge penalty on the similarities the kernel's own.
  template <class E>
  [[nodiscard]] Matrix<float> whitening(const E& executor) const {
    // Centres may coincide.
    constexpr double jitter = 2e-3;
    Matrix<float> among_centres(centres.rows(), centres.rows());
    expand(executor, centres, among_centres);
    for (Index c = 0; c < centres.rows(); ++c) among_centres(c, c) = 1;
    return inverse_cholesky(among_centres, 1, jitter, jitter);
  }

 private:
  CANDOR_NOINLINE static Matrix<float> means_of(const Matrix<float>& points,
                                                const Matrix<std::int32_t>& members) {
    Matrix<float> means(members.rows(), points.columns());
    const float share = 1 / static_cast<float>(members.columns());
    for (Index c = 0; c < means.rows(); ++c) {
      for (Index n = 0; n < members.columns(); ++n) {
        for (Index j = 0; j < means.columns(); ++j) means(c, j) += share * points(members(c, n), j);
      }
    }
    return means;
  }
};

}  // namespace candor::detail
