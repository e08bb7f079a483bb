#pragma once

#include "candor/core/scratch.hpp"
#include "candor/loss/detail/row_inputs.hpp"

namespace candor::detail {

struct TopClassKernel {
  static constexpr int arrays = 1;

  MatrixView<const float> scores;
  VectorView<float> classes;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Logits<Row> z = load_logits(row, scores);
    const auto lowest =
        -row.max([&](const auto& j) { return select(z.z[j] == z.peak, -j.number, -infinity); });
    row.store(classes, select(z.usable(), lowest, -1));
  }
};

/// The class with each row's largest score; of equals, the lowest. It is negative for a row with
/// NaN or +inf, or with every class masked.
class TopClasses {
 public:
  template <class E>
  TopClasses(const E& executor, MatrixView<const float> scores) : classes_{scores.rows()} {
    executor.for_each_row(scores, TopClassKernel{scores, classes_.vector()});
  }

  Index operator[](Index row) const { return static_cast<Index>(classes_.vector()[row]); }

 private:
  Scratch<float> classes_;
};

}  // namespace candor::detail
