#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "candor/core/top_entries.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/estimation/detail/columns.hpp"
#include "candor/math/exponential.hpp"

// Small passes over tables, which the estimation shares.
namespace candor::detail {

/// Passes that need a wide temporary for each row take so many rows at a time.
inline constexpr Index rows_per_block = 2048;

/// So many for a temporary of this width, which may be that of very many classes.
constexpr Index rows_at_once(Index columns) {
  return std::clamp((Index{1} << 20) / std::max<Index>(columns, 1), Index{384}, rows_per_block);
}

/// Calls `visit(first, count)` for the blocks that cover [0, rows), in turn.
template <class Visit>
void for_each_block(Index rows, Visit visit) {
  for (Index first = 0; first < rows; first += rows_per_block) {
    visit(first, std::min(rows_per_block, rows - first));
  }
}

template <class E>
Matrix<float> product_of(const E& executor, MatrixView<const float> a, MatrixView<const float> b) {
  Matrix<float> result(a.rows(), b.columns());
  executor.multiply(a, b, result);
  return result;
}

template <class E, class Source>
Matrix<Element<Source>, SpaceOf<E>> rows_at(const E& executor, const Source& source,
                                            VectorView<const Index, SpaceOf<E>> rows) {
  const auto table = input_matrix(source);
  Matrix<Element<Source>, SpaceOf<E>> memory(rows.size(), table.columns());
  const auto result = memory.view();
  executor.for_each_team(rows.size(), divide_up(table.columns(), 4),
                         [=] CANDOR_KERNEL(Index n, typename E::Team team) {
                           each_entry(
                               local(table.row(rows[n])),
                               [row = &result(n, 0)](Index j, auto value) { row[j] = value; },
                               team);
                         });
  return memory;
}

CANDOR_NOINLINE inline double sum_of_squares(MatrixView<const float> table) {
  double sum = 0;
  for (Index i = 0; i < table.rows(); ++i)
    sum += total_of(table.row(i), OneThread{}, [](double x) { return x * x; });
  return sum;
}

template <class E>
double sum_of_squares(const E& executor, MatrixView<const float> table) {
  return executor.reduce(table.rows(), table.columns(), 0.0, Add{},
                         [=](Index i) { return sum_of_squares(table.slice(i, 1)); });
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
  /// For a dense table the first, and else the second.
  const float* inverse_shares;
  MatrixView<const float> shares;
  double floor;
  MatrixView<float> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto p = row.load(probabilities, 0);
    const auto ratios =
        shares.empty() ? row.map([&](const auto& j) { return Row::of_class(inverse_shares, j); })
                       : row.load(shares, 1);
    if (!shares.empty()) row.each([&](const auto& j) { ratios[j] = 1 / ratios[j]; });
    row.write(ratios, &output,
              [&](const auto& j) { return math::log(fma(p[j], ratios[j], floor)); });
  }
};

/// log(p / share + floor): what the probabilities say of a row beyond the classes' sizes. The floor
/// keeps them from having a veto. `output` may be the input.
template <class E>
void write_log_ratios(const E& executor, TableView<E> probabilities, std::vector<double> shares,
                      double floor, MatrixView<float, SpaceOf<E>> output, Columns columns = {}) {
  for (double& share : shares) share += 1e-9;
  const ListedSizes listed{executor, columns, shares};
  for (double& share : shares) share = 1 / share;
  const auto inverses = staged(executor, padded(shares));
  executor.for_each_row(probabilities, LogRatioKernel{local(probabilities), inverses.data(),
                                                      local(listed.table()), floor, local(output)});
}

/// log(p + floor). For a rest, p is its classes' mean.
template <class E>
Table<E> logarithms(const E& executor, TableView<E> table, double floor, Columns columns = {}) {
  Table<E> result(table.rows(), table.columns());
  write_log_ratios(executor, table,
                   std::vector(static_cast<std::size_t>(columns.classes(table)), 1.0), floor,
                   result, columns);
  return result;
}

/// Probabilities as scores for `fit_noise` or a pool.
template <class E>
Table<E> scores_of(const E& executor, TableView<E> probabilities, double floor = least_ratio,
                   Columns columns = {}) {
  Table<E> scores(probabilities.rows(), probabilities.columns());
  write_log_ratios(executor, probabilities, column_means(executor, probabilities, columns), floor,
                   scores, columns);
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

/// A copy in float.
template <class E, class T>
Table<E> table_of(const E& executor, MatrixView<const T, SpaceOf<E>> view) {
  const Shape shape = shape_of(view);
  Table<E> memory(shape.rows, shape.columns);
  const auto copy = memory.view();
  executor.for_each_team(
      shape.rows, shape.columns, [=] CANDOR_KERNEL(Index i, typename E::Team team) {
        each_entry(
            local(view.row(i)),
            [row = &copy(i, 0)](Index j, T value) { row[j] = static_cast<float>(value); }, team);
      });
  return memory;
}

}  // namespace candor::detail
