#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "candor/core/matrix.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/math/exponential.hpp"

// Small passes over dense tables, which the estimation shares.
namespace candor::detail {

/// Passes that need a wide temporary for each row take so many rows at a time.
inline constexpr Index rows_per_block = 2048;

/// Calls `visit(first, count)` for the blocks that cover [0, rows), in turn.
template <class Visit>
void for_each_block(Index rows, Visit visit) {
  for (Index first = 0; first < rows; first += rows_per_block) {
    visit(first, std::min(rows_per_block, rows - first));
  }
}

template <class T>
MatrixView<T> left_columns(MatrixView<T> table, Index count) {
  return table.transposed().slice(0, count).transposed();
}

template <class E>
Matrix<float> product_of(const E& executor, MatrixView<const float> a, MatrixView<const float> b) {
  Matrix<float> result(a.rows(), b.columns());
  executor.multiply(a, b, result);
  return result;
}

CANDOR_NOINLINE inline Matrix<float> rows_at(MatrixView<const float> table,
                                             std::span<const Index> rows) {
  Matrix<float> result(std::ssize(rows), table.columns());
  for (Index n = 0; n < result.rows(); ++n) {
    for (Index j = 0; j < result.columns(); ++j) result(n, j) = table(VectorView{rows}[n], j);
  }
  return result;
}

CANDOR_NOINLINE inline std::vector<double> column_means(MatrixView<const float> table) {
  std::vector<double> means(static_cast<std::size_t>(table.columns()));
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index j = 0; j < table.columns(); ++j) VectorView{means}[j] += table(i, j);
  }
  for (double& mean : means) mean /= static_cast<double>(std::max<Index>(table.rows(), 1));
  return means;
}

CANDOR_NOINLINE inline double sum_of_squares(MatrixView<const float> table) {
  double sum = 0;
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index j = 0; j < table.columns(); ++j) sum += double{table(i, j)} * table(i, j);
  }
  return sum;
}

/// A number for each column, as `Row::of_class` reads them.
inline std::vector<float> padded(std::span<const double> values) {
  std::vector<float> result(values.size() + max_lanes);
  std::ranges::copy(values, result.begin());
  return result;
}

struct LogRatioKernel {
  static constexpr int arrays = 2;

  MatrixView<const float> probabilities;
  const float* inverse_shares;
  double floor;
  MatrixView<float> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto p = row.load(probabilities, 0);
    row.store(output, row.map([&](const auto& j) {
      return math::log(fma(p[j], Row::of_class(inverse_shares, j), floor));
    }));
  }
};

/// log(p / share + floor): what the probabilities say of a row beyond the classes' sizes. The floor
/// keeps them from having a veto. `output` may be the input.
template <class E>
void write_log_ratios(const E& executor, MatrixView<const float> probabilities,
                      std::vector<double> shares, double floor, MatrixView<float> output) {
  for (double& share : shares) share = 1 / (share + 1e-9);
  executor.for_each_row(probabilities,
                        LogRatioKernel{probabilities, padded(shares).data(), floor, output});
}

/// A copy of a user's N x K probabilities.
template <class Probabilities>
Matrix<float> checked_probabilities(std::string_view where, std::string_view name,
                                    const Probabilities& probabilities, Shape shape) {
  const auto view = input_matrix(probabilities);
  static_assert(std::is_same_v<typename decltype(view)::Space, Host>,
                "candor: these probabilities must lie on the host");
  check_shape(where, name, view, shape);
  check_values(where, name, view, rounded_probability);
  return view.rows() > 0 ? Matrix<float>{view} : Matrix<float>(0, shape.columns);
}

}  // namespace candor::detail
