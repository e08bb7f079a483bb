#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "candor/core/reductions.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/math/exponential.hpp"

// Small passes over dense tables, which the estimation shares.
namespace candor::detail {

/// An N x K table in the executor's memory, and one as an input.
template <class E>
using Table = Matrix<float, SpaceOf<E>>;
template <class E>
using TableView = MatrixView<const float, SpaceOf<E>>;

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

template <class E>
Table<E> rows_at(const E& executor, TableView<E> table, VectorView<const Index, SpaceOf<E>> rows) {
  Table<E> memory(rows.size(), table.columns());
  const auto result = memory.view();
  executor.for_each_team(rows.size(), divide_up(table.columns(), 4),
                         [=] CANDOR_KERNEL(Index n, typename E::Team team) {
                           team.each(table.columns(),
                                     [&](Index j) { result(n, j) = table(rows[n], j); });
                         });
  return memory;
}

template <class E>
std::vector<double> column_means(const E& executor, TableView<E> table) {
  std::vector<double> means =
      column_sums(executor, table.rows(), table.columns(),
                  [=] CANDOR_KERNEL(Index i, Index j) { return table(i, j); });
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
void write_log_ratios(const E& executor, TableView<E> probabilities, std::vector<double> shares,
                      double floor, MatrixView<float, SpaceOf<E>> output) {
  for (double& share : shares) share = 1 / (share + 1e-9);
  const auto inverses = staged(executor, padded(shares));
  executor.for_each_row(
      probabilities, LogRatioKernel{local(probabilities), inverses.data(), floor, local(output)});
}

/// log(p + floor).
template <class E>
Table<E> logarithms(const E& executor, TableView<E> table, double floor) {
  Table<E> result(table.rows(), table.columns());
  write_log_ratios(executor, table, std::vector(static_cast<std::size_t>(table.columns()), 1.0),
                   floor, result);
  return result;
}

/// Probabilities as scores for `fit_noise` or a pool.
template <class E>
Table<E> scores_of(const E& executor, TableView<E> probabilities, double floor = 1e-12) {
  Table<E> scores(probabilities.rows(), probabilities.columns());
  write_log_ratios(executor, probabilities, column_means(executor, probabilities), floor, scores);
  return scores;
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

/// The same in the executor's memory.
template <class E, class T>
Table<E> checked_probabilities(const E& executor, std::string_view where, std::string_view name,
                               MatrixView<const T, SpaceOf<E>> view, Shape shape) {
  check_shape(where, name, view, shape);
  check_entries(executor, where, name, view, rounded_probability);
  Table<E> memory(shape.rows, shape.columns);
  const auto copy = memory.view();
  executor.for_each_team(
      shape.rows, shape.columns, [=] CANDOR_KERNEL(Index i, typename E::Team team) {
        team.each(shape.columns, [&](Index j) { copy(i, j) = static_cast<float>(view(i, j)); });
      });
  return memory;
}

}  // namespace candor::detail
