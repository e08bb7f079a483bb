#pragma once

#include "candor/core/sparse_rows.hpp"
#include "candor/loss/detail/top_classes.hpp"
#include "candor/math/exponential.hpp"

// A network's log-probabilities of a few classes of each row, and of all the rest.
namespace candor::detail {

/// A `distribution` has `logits`, and `log_p_of(row, number)`.
template <class Row, class Distribution, class T>
CANDOR_HOST_DEVICE void write_listed_row(const Row& row, const Distribution& distribution,
                                         const ListedOutput<T>& output) {
  const auto usable = distribution.logits.usable();
  for (Index n = 0; n < output.classes.columns(); ++n) {
    const auto number = row.load(output.classes.column(n));
    const auto log_p = select(number < 0, -infinity, distribution.log_p_of(row, max(number, 0)));
    row.store(output.log_probabilities.column(n), select(usable, log_p, not_a_number));
  }
  if (output.favourites.empty()) return;
  const auto top = select(usable, top_number(row, distribution.logits), 0);
  row.store(output.favourites.column(0), select(usable, top, not_a_number));
  row.store(output.favourites.column(1), exp_non_positive(min(distribution.log_p_of(row, top), 0)));
}

template <class Row>
struct GivenLogProbabilities {
  Logits<Row> logits;

  [[nodiscard]] CANDOR_HOST_DEVICE auto log_p_of(const Row& row, typename Row::Real number) const {
    return row.pick(logits.z, number);
  }
};

/// Writes a `ListedOutput` from dense log-probabilities.
template <class T>
struct ListKernel {
  static constexpr int arrays = 1;

  MatrixView<const T> log_probabilities;
  ListedOutput<T> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    write_listed_row(row, GivenLogProbabilities<Row>{load_logits(row, log_probabilities)}, output);
  }
};

template <class T>
struct RestKernel {
  static constexpr int arrays = 1;

  MatrixView<const T> listed;
  VectorView<T> rest;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto log_p = row.load(listed, -infinity);
    const auto total = row.sum([&](const auto& j) { return exp_bounded(min(log_p[j], 0)); });
    row.store(rest, math::log(max(1 - total, 0)));
  }
};

/// Fills the last column of listed log-probabilities, which is for the other classes.
template <class E, class T>
void write_rest(const E& executor, MatrixView<T, SpaceOf<E>> table) {
  const Index last = table.columns() - 1;
  const auto listed = input_matrix(left_columns(table, last));
  executor.for_each_row(listed, RestKernel<T>{local(listed), local(table.column(last))});
}

}  // namespace candor::detail
