#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "candor/estimation/pool.hpp"
#include "candor/label/detail/validation_rows.hpp"

namespace candor::detail {

/// The power under which a network's probabilities best match the posteriors that it was trained
/// on, or the greatest if there are none yet. Mixup and a loose fit leave a network less sure than
/// those. More than that would only hold it to its first mistakes.
template <class E>
double sharpening(const E& executor, TableView<E> predicted, TableView<E> posterior,
                  SortedRows withheld, Columns columns = {}) {
  constexpr double most = 1.5;
  if (posterior.rows() == 0) return most;
  const std::vector<double> ones(static_cast<std::size_t>(columns.classes(predicted)), 1);
  const Table<E> logit_memory = logarithms(executor, predicted, 1e-9, columns);
  Table<E> sharpened_memory(predicted.rows(), predicted.columns());
  const auto logits = logit_memory.view();
  const auto sharpened = sharpened_memory.view();
  // Of the posteriors' log-likelihood.
  const auto slope_of_row = [=] CANDOR_KERNEL(Index i) {
    double slope = 0;
    if (withheld.contains(i)) return slope;
    for (Index j = 0; j < logits.columns(); ++j)
      slope += (posterior(i, j) - sharpened(i, j)) * logits(i, j);
    return slope;
  };
  const auto slope_at = [&](double power) {
    Pool{{power}, ones}.probabilities(executor, {logits}, sharpened, columns);
    return executor.reduce(logits.rows(), logits.columns(), 0.0, Add{}, slope_of_row);
  };
  if (slope_at(most) >= 0) return most;
  double power = (1 + most) / 2;
  for (int halvings = 2; halvings < 6; ++halvings) {
    power += std::copysign(std::ldexp(most - 1, -halvings), slope_at(power));
  }
  return power;
}

}  // namespace candor::detail
