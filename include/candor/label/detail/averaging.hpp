#pragma once

#include <cmath>
#include <vector>

#include "candor/label/detail/validation_rows.hpp"
#include "candor/label/gather_scatter.hpp"
#include "candor/loss/detail/softmax.hpp"

// The moving average of a network's probabilities for each sample.
namespace candor::detail {

struct AverageKernel {
  static constexpr int arrays = 3;

  MatrixView<const float> log_probabilities;
  double momentum;
  MatrixView<float> average;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Softmax<Row> now{row, load_logits(row, log_probabilities)};
    auto mean = row.load(MatrixView<const float>{average}, 0);
    row.each([&](const auto& j) {
      mean[j] =
          select(now.logits.usable(), fma(mean[j] - now.p(j), momentum, now.p(j)), not_a_number);
    });
    row.store(average, mean);
  }
};

/// Takes a batch into an `average` that began as `start`. `withheld` points to `SortedRows`.
template <class E, class Ids, class Withheld>
void average_in(const E& executor, Ids ids, TableView<E> log_probabilities, double momentum,
                TableView<E> start, Withheld withheld, Table<E>& average,
                std::vector<Index>* changes) {
  const auto revised = executor.template scratch<float>(ids.size(), average.columns());
  const auto rows = local(revised.matrix());
  const auto log_p = local(log_probabilities);
  gather_rows(executor, input_matrix(average), ids, revised.matrix());
  // A validation row's average is to judge the network alone, so it drops its start.
  executor.for_each_team(ids.size(), 8, [=] CANDOR_KERNEL(Index i, typename E::Team team) {
    const Index id = ids[i];
    if (id < 0 || !withheld->contains(id)) return;
    bool moved = false;
    team.each(rows.columns(), [&](Index j) { moved = moved || rows(i, j) != start(id, j); });
    if (team.first(moved) < 0)
      team.each(rows.columns(), [&](Index j) { rows(i, j) = std::exp(log_p(i, j)); });
  });
  executor.for_each_row(log_probabilities, AverageKernel{log_p, momentum, rows});
  scatter_rows(executor, UnlessNan<float>{rows}, ids, local(average), changes);
}

}  // namespace candor::detail
