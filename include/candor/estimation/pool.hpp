#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/estimation/detail/minimise.hpp"
#include "candor/estimation/detail/tables.hpp"
#include "candor/loss/detail/softmax.hpp"

namespace candor {

/// Some predictors' N x K scores.
using ScoreTables = std::vector<MatrixView<const float>>;

namespace detail {

/// The softmax of a weighted sum of tables and an offset for each class.
struct PooledScores {
  static constexpr int arrays = 3;

  VectorView<const MatrixView<const float>> tables;
  const double* weights;
  const float* offsets;

  template <class Row>
  CANDOR_HOST_DEVICE Softmax<Row> softmax(Row& row) const {
    const auto z = row.map([&](const auto& j) { return Row::of_class(offsets, j); });
    for (Index m = 0; m < tables.size(); ++m) {
      if (weights[m] == 0) continue;
      Row inner = row;
      const auto scores = inner.load(tables[m], 0);
      row.each([&](const auto& j) { z[j] = fma(scores[j], weights[m], z[j]); });
    }
    const auto is_class = [&](const auto& j) { return j.number < tables[0].columns(); };
    return Softmax<Row>::over(row, {z, 0}, is_class, 1);
  }
};

struct PoolKernel {
  static constexpr int arrays = PooledScores::arrays;

  PooledScores pooled;
  MatrixView<float> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Softmax<Row> prior = pooled.softmax(row);
    row.write(prior.logits.z, &output, [&](const auto& j) { return prior.p(j); });
  }
};

/// Bayes' rule. It turns `likelihood` into the posterior, and returns the labels' chance.
template <class Row, class Prior>
CANDOR_HOST_DEVICE auto to_posterior(Row& row, const Prior& prior, typename Row::Array likelihood) {
  // With it, a prior that has underflowed on every possible class still leaves the labels.
  constexpr double least_prior = 1e-20;
  const auto chance =
      row.sum([&](const auto& j) { return likelihood[j] *= prior(j) + least_prior; });
  const auto inverse = 1 / chance;
  row.each([&](const auto& j) { likelihood[j] *= inverse; });
  return chance;
}

struct PosteriorKernel {
  static constexpr int arrays = 2;

  MatrixView<const float> prior;
  MatrixView<const float> likelihood;
  MatrixView<float> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto p = row.load(prior, 0);
    const auto posterior = row.load(likelihood, 0);
    to_posterior(row, [&](const auto& j) { return p[j]; }, posterior);
    row.store(output, posterior);
  }
};

/// `output` may be either input.
template <class E>
void write_posterior(const E& executor, MatrixView<const float> prior,
                     MatrixView<const float> likelihood, MatrixView<float> output) {
  executor.for_each_row(prior, PosteriorKernel{prior, likelihood, output});
}

/// The log-likelihood's slopes for the offsets, summed over the rows. `terms` gets each row's slope
/// for each weight, and last its log-likelihood.
struct PoolSlopeKernel {
  static constexpr int arrays = PooledScores::arrays + 2;

  PooledScores pooled;
  MatrixView<const float> likelihood;
  MatrixView<float> terms;

  template <class Row, class Add>
  CANDOR_HOST_DEVICE void operator()(Row row, Add add) const {
    const Softmax<Row> prior = pooled.softmax(row);
    const auto slope = row.load(likelihood, 0);
    const auto chance = to_posterior(row, [&](const auto& j) { return prior.p(j); }, slope);
    row.store(terms.row(pooled.tables.size()), math::log(chance));
    row.each([&](const auto& j) { slope[j] -= prior.p(j); });
    for (Index m = 0; m < pooled.tables.size(); ++m) {
      Row inner = row;
      const auto scores = inner.load(pooled.tables[m], 0);
      row.store(terms.row(m), row.sum([&](const auto& j) { return slope[j] * scores[j]; }));
    }
    add([&](const auto& j) { return slope[j]; });
  }
};

}  // namespace detail

/// Joins predictors into one: the softmax of their weighted scores plus an offset for each class.
struct Pool {
  /// One for each table of scores. None is negative.
  std::vector<double> weights;
  std::vector<double> offsets;

  /// There is at least one table. `output` may be one of them.
  template <Executor E>
  void probabilities(const E& executor, const ScoreTables& scores, MatrixView<float> output) const {
    constexpr std::string_view where = "Pool";
    detail::checked(where, "the number of tables", std::ssize(scores), detail::positive);
    detail::check_size(where, "weights", VectorView{weights}, std::ssize(scores));
    const detail::Shape shape{output.rows(), std::ssize(offsets)};
    detail::check_shape(where, "output", output, shape);
    for (const auto& table : scores) detail::check_shape(where, "scores", table, shape);
    executor.for_each_row(
        scores.front(),
        detail::PoolKernel{{scores, weights.data(), detail::padded(offsets).data()}, output});
  }
};

namespace detail {

/// What a pool is believed to be before any label is seen: independent normal distributions. A
/// deviation of 0 keeps those numbers at their means.
struct PoolBelief {
  Pool mean;
  std::vector<double> weight_deviations;
  double offset_deviation = 3;
};

/// The deviation of a table's entries from their rows' and columns' means.
CANDOR_NOINLINE inline double spread_of(MatrixView<const float> table) {
  const std::vector<double> means = column_means(table);
  const auto classes = static_cast<double>(table.columns());
  double squares = 0;
  for (Index i = 0; i < table.rows(); ++i) {
    double sum = 0;
    for (Index j = 0; j < table.columns(); ++j) {
      const double x = table(i, j) - VectorView{means}[j];
      sum += x;
      squares += x * x;
    }
    squares -= sum * sum / classes;
  }
  return std::sqrt(
      std::max(squares / classes / static_cast<double>(std::max<Index>(table.rows(), 1)), 1e-12));
}

/// Fits pools of fixed tables to the likelihood of the labels.
class PoolFitter {
 public:
  /// It believes that the offsets are near the logarithms of `class_shares`, and little else.
  PoolFitter(ScoreTables scores, const std::vector<double>& class_shares)
      : scores_{std::move(scores)} {
    const auto rows = static_cast<double>(std::max<Index>(scores_.front().rows(), 1));
    for (const auto& table : scores_) {
      const double spread = spread_of(table);
      belief.mean.weights.push_back(0);
      // On separable classes the likelihood alone would have no greatest weight.
      belief.weight_deviations.push_back(5 / spread);
      units_.push_back(1 / (spread * std::sqrt(rows)));
    }
    for (const double share : class_shares) {
      belief.mean.offsets.push_back(std::log(share));
      units_.push_back(1 / std::sqrt(share * rows + 1));
    }
  }

  PoolBelief belief;

  [[nodiscard]] const ScoreTables& scores() const { return scores_; }

  /// Moves `pool` toward its most probable value, and returns the logarithm of that probability.
  template <class E>
  double improve(const E& executor, MatrixView<const float> likelihood, Pool& pool,
                 int steps = 30) const {
    Matrix<float> terms(std::ssize(scores_) + 1, likelihood.rows());
    std::vector<float> offset_slopes(pool.offsets.size());
    Coordinates x = pool.weights;
    x.insert(x.end(), pool.offsets.begin(), pool.offsets.end());
    for (std::size_t n = 0; n < x.size(); ++n) x[n] /= unit(n);
    const Objective objective = [&](const Coordinates& at, Coordinates& gradient) {
      unpack(at, pool);
      executor.sum_columns(
          likelihood,
          PoolSlopeKernel{
              {scores_, pool.weights.data(), padded(pool.offsets).data()}, likelihood, terms},
          VectorView{offset_slopes});
      return total(pool, terms, offset_slopes, gradient);
    };
    const double value = minimise(objective, x, scores_.size(), steps, 0.02);
    unpack(x, pool);
    return -value;
  }

  template <class E>
  [[nodiscard]] double log_probability(const E& executor, MatrixView<const float> likelihood,
                                       Pool pool) const {
    return improve(executor, likelihood, pool, 0);
  }

 private:
  /// The belief may pin a weight down more than its scores do.
  [[nodiscard]] double unit(std::size_t n) const {
    const double deviation = n < scores_.size() ? belief.weight_deviations[n] : 0;
    return deviation > 0 ? std::min(units_[n], deviation) : units_[n];
  }

  void unpack(const Coordinates& x, Pool& pool) const {
    for (std::size_t n = 0; n < x.size(); ++n) {
      (n < scores_.size() ? pool.weights[n] : pool.offsets[n - scores_.size()]) = x[n] * unit(n);
    }
  }

  /// Minus the log-posterior, and its gradient in the optimiser's units.
  CANDOR_NOINLINE double total(const Pool& pool, const Matrix<float>& terms,
                               const std::vector<float>& offset_slopes,
                               Coordinates& gradient) const {
    const auto sum_of = [&](std::size_t m) {
      const float* first = terms.data() + static_cast<Index>(m) * terms.columns();
      return std::accumulate(first, first + terms.columns(), 0.0);
    };
    double value = -sum_of(scores_.size());
    const auto add = [&](std::size_t n, double slope, double departure, double deviation) {
      gradient[n] = 0;
      if (deviation == 0) return;
      value += 0.5 * (departure / deviation) * (departure / deviation);
      gradient[n] = (departure / deviation / deviation - slope) * unit(n);
    };
    for (std::size_t m = 0; m < scores_.size(); ++m) {
      add(m, sum_of(m), pool.weights[m] - belief.mean.weights[m], belief.weight_deviations[m]);
    }
    for (std::size_t j = 0; j < offset_slopes.size(); ++j) {
      add(scores_.size() + j, offset_slopes[j], pool.offsets[j] - belief.mean.offsets[j],
          belief.offset_deviation);
    }
    return value;
  }

  ScoreTables scores_;
  /// A step of this size in each weight and offset changes the log-likelihood about equally.
  std::vector<double> units_;
};

}  // namespace detail
}  // namespace candor
