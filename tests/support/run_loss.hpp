#pragma once

#include <utility>
#include <vector>

#include "support/any_loss.hpp"
#include "support/executors.hpp"

namespace test {

template <class T>
struct Evaluated : candor::LossResult<> {
  std::vector<T> rows;
  Matrix<T> gradient;
};

template <class T>
Evaluated<T> run(const Spec& spec, const Batch<T>& batch, candor::EvaluateOptions<T> options = {},
                 const AnyExecutor& executor = candor::par) {
  // No result may be a left-over.
  constexpr T stale = 12345;
  std::vector<T> rows(static_cast<std::size_t>(batch.logits.rows()), stale);
  Matrix<T> gradient(batch.logits.rows(), batch.logits.columns(), stale);
  options.row_values = rows;
  const auto result = make_loss<T>(spec).evaluate(executor, batch, gradient, options);
  return {result, std::move(rows), std::move(gradient)};
}

}  // namespace test
