#pragma once

#include "candor/estimation/pool.hpp"

namespace candor::detail {

/// Each row's prior and the likelihood of its labels, before any row is verified.
struct PriorAndLikelihood {
  Matrix<float> prior;
  Matrix<float> likelihood;

  template <class E>
  [[nodiscard]] Matrix<float> posterior(const E& executor) const {
    Matrix<float> result(prior.rows(), prior.columns());
    write_posterior(executor, prior, likelihood, result);
    return result;
  }

  /// The likelihood as it would be if this `share` of all labels were random.
  [[nodiscard]] CANDOR_NOINLINE Matrix<float> noisier_likelihood(float share,
                                                                 Columns columns = {}) const {
    Matrix<float> result = likelihood;
    const Index classes = columns.classes(result);
    for (Index i = 0; i < result.rows(); ++i) {
      float total = 1e-30F;
      for (Index j = 0; j < result.columns(); ++j)
        total += result(i, j) * static_cast<float>(columns.size_of(j));
      for (Index j = 0; j < result.columns(); ++j)
        result(i, j) = (1 - share) * result(i, j) / total + share / static_cast<float>(classes);
    }
    return result;
  }
};

}  // namespace candor::detail
