#pragma once

#include "candor/loss/detail/row_inputs.hpp"

namespace candor::detail {

/// The class with the largest logit; of equals, the lowest.
template <class Row>
CANDOR_HOST_DEVICE auto top_number(const Row& row, const Logits<Row>& z) {
  return -row.max([&](const auto& j) { return select(z.z[j] == z.peak, -j.number, -infinity); });
}

struct TopClassKernel {
  static constexpr int arrays = 1;

  MatrixView<const float> scores;
  VectorView<float> classes;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Logits<Row> z = load_logits(row, scores);
    row.store(classes, select(z.usable(), top_number(row, z), -1));
  }
};

/// The class with each row's largest score; of equals, the lowest. It is negative for a row with
/// NaN or +inf, or with every class masked.
template <class E>
auto top_classes(const E& executor, MatrixView<const float, SpaceOf<E>> scores) {
  auto classes = executor.template scratch<float>(scores.rows());
  executor.for_each_row(scores, TopClassKernel{local(scores), local(classes.vector())});
  return classes;
}

}  // namespace candor::detail
