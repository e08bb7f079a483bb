#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/math/exponential.hpp"

// How sure a network is, from its probabilities alone.
namespace candor {
namespace detail {

template <class P>
struct EntropyKernel {
  static constexpr int arrays = 1;

  MatrixView<const P> probabilities;
  double factor;
  VectorView<ComputeType<P>> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto p = row.load(probabilities, 0);
    const auto entropy =
        row.sum([&](const auto& j) { return select(p[j] > 0, -p[j] * math::log(p[j]), 0); });
    row.store(output, max(factor * entropy, 0));
  }
};

}  // namespace detail

/// For `predictive_entropy`.
struct EntropyOptions {
  /// Divides by ln K, so that a uniform row has 1.
  bool normalize = true;
};

/// Returns the entropy of each row of `probabilities` (B x K), as a `std::vector`. By default it
/// runs from 0 for a one-hot row to 1 for a uniform one; without `normalize` it is in nats. Throws
/// `InvalidArgument` for an entry outside [0, 1].
/// @code
/// const std::vector<float> entropy = candor::predictive_entropy(candor::par, probabilities);
/// @endcode
template <Executor E, MatrixLike Probabilities>
auto predictive_entropy(const E& executor, const Probabilities& probabilities,
                        EntropyOptions options = {}) {
  using P = detail::Element<Probabilities>;
  const auto p = detail::input_matrix(probabilities);
  detail::check_probabilities(executor, "predictive_entropy", p);
  const double unit =
      options.normalize && p.columns() > 1 ? std::log(static_cast<double>(p.columns())) : 1;
  std::vector<ComputeType<P>> entropy(static_cast<std::size_t>(p.rows()));
  executor.for_each_row(p, detail::EntropyKernel<P>{p, 1 / unit, entropy});
  return entropy;
}

/// For `sparse_rate`.
struct SparseRateOptions {
  /// In [0, 1]: a row counts if its largest probability is above this.
  double threshold = 0.99;
};

/// Returns the share of the rows of `probabilities` (B x K) whose largest entry is above the
/// threshold, or 0 if there are no rows. Throws `InvalidArgument` for an entry outside [0, 1].
/// @code
/// const double confident = candor::sparse_rate(candor::par, probabilities, {.threshold = 0.9});
/// @endcode
template <Executor E, MatrixLike Probabilities>
double sparse_rate(const E& executor, const Probabilities& probabilities,
                   SparseRateOptions options = {}) {
  const auto p = detail::input_matrix(probabilities);
  detail::checked("sparse_rate", "threshold", options.threshold, detail::unit_interval);
  detail::check_probabilities(executor, "sparse_rate", p);
  double count = 0;
  for (Index i = 0; i < p.rows(); ++i) {
    count += static_cast<double>(p(i, detail::top_class(p.row(i)))) > options.threshold ? 1 : 0;
  }
  return count / static_cast<double>(std::max<Index>(p.rows(), 1));
}

}  // namespace candor
