#pragma once

#include <string_view>
#include <type_traits>

#include "candor/core/value_checks.hpp"
#include "candor/loss/detail/row_inputs.hpp"

namespace candor::detail {

/// Writes label weights by `Rule::weights(row, scores, candidates)`, which may take two arrays and
/// returns a function of the class. A row that has no usable candidate becomes NaN.
template <class Rule, class Z, class C, class T>
struct ReweightingKernel {
  static constexpr int arrays = 5;

  MatrixView<const Z> scores;
  MatrixView<const C> candidates;
  MatrixView<T> weights;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Logits<Row> z = load_logits(row, scores);
    const auto set = load_dense(row, candidates);
    const auto open = [=](const auto& j) { return set.holds(j) && z.live(j); };
    const auto size = row.sum([&](const auto& j) { return select(open(j), 1, 0); });
    const auto weight = Rule::weights(row, z, open, size);
    row.store(weights, row.map([&](const auto& j) {
      return select(z.usable() && size > 0, weight(j), not_a_number);
    }));
  }
};

template <class Rule, class E, class Z, class C, class T>
void reweight(const E& executor, MatrixView<const Z, SpaceOf<E>> scores,
              MatrixView<const C, SpaceOf<E>> candidates, MatrixView<T, SpaceOf<E>> weights) {
  executor.for_each_row(
      scores, ReweightingKernel<Rule, Z, C, T>{local(scores), local(candidates), local(weights)});
}

template <class E, class Scores, class Mask, class Output>
void check_reweighting(const E& executor, std::string_view where, std::string_view scores_name,
                       Scores scores, Mask candidates, Output weights) {
  static_assert(!std::is_integral_v<Element<Output>>, "candor: label weights cannot be integers");
  check_space<E>(scores, candidates, weights);
  check_shape(where, "candidates", candidates, checked_shape(where, scores_name, scores));
  check_mask(executor, where, candidates);
  check_output(where, "weights", weights, scores);
}

}  // namespace candor::detail
