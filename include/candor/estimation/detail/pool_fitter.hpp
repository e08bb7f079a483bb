#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "candor/estimation/detail/minimise.hpp"
#include "candor/estimation/label_shares.hpp"
#include "candor/estimation/pool.hpp"

// Fitting a pool to the likelihood of the labels.
namespace candor::detail {

/// The log-likelihood's slopes for the offsets, summed over the rows. `terms` gets each row's slope
/// for each weight, and last its log-likelihood.
struct PoolSlopeKernel {
  static constexpr int arrays = PooledScores::arrays + 2;

  PooledScores pooled;
  MatrixView<const float> likelihood;
  MatrixView<float> terms;
  bool has_targets;

  template <class Row, class Add>
  CANDOR_HOST_DEVICE void operator()(Row row, Add add) const {
    typename Row::Real scale;
    const Softmax<Row> prior = pooled.softmax(row, scale);
    const auto slope = row.load(likelihood, 0);
    const auto p = [&](const auto& j) { return prior.p(j); };
    const auto weighted_log = [&](const auto& j) {
      return select(slope[j] > 0, slope[j] * prior.log_p(j), 0);
    };
    row.store(terms.row(pooled.tables.size()),
              has_targets ? row.sum(weighted_log) : math::log(to_posterior(row, p, slope)));
    row.each([&](const auto& j) { slope[j] -= prior.p(j); });
    for (Index m = 0; m < pooled.tables.size(); ++m) {
      Row inner = row;
      const auto scores = inner.load(pooled.tables[m], 0);
      if (!pooled.sizes.empty()) {
        // From the rest's score to the derivative of its logit.
        const auto own = pooled.rest.gap_and_scale(row, scores);
        const auto change = own[0] - pooled.rest.shape * own[1] / (1 + scale);
        row.each(
            [&](const auto& j) { scores[j] += select(j.number == pooled.rest.column, change, 0); });
      }
      row.store(terms.row(m), row.sum([&](const auto& j) { return slope[j] * scores[j]; }));
    }
    add([&](const auto& j) { return slope[j]; });
  }
};

/// For shortlists, whose slopes cannot be summed by column.
struct ListedSlopeKernel {
  static constexpr int arrays = PoolSlopeKernel::arrays + 1;

  PoolSlopeKernel slopes_of;
  MatrixView<float> slopes;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto values = row.array();
    slopes_of(row, [&](const auto& slope) { row.write(values, &slopes, slope); });
  }
};

/// What a pool is believed to be before any label is seen: independent normal distributions. A
/// deviation of 0 keeps those numbers at their means.
struct PoolBelief {
  Pool mean;
  std::vector<double> weight_deviations;
  double offset_deviation = 3;
};

/// The deviation of a table's entries from their rows' and columns' means.
template <class E>
double spread_of(const E& executor, TableView<E> table, Columns columns = {}) {
  // Shortlists have the classes in any order, and a class's mean there says little.
  const auto memory = staged(
      executor, columns.listed() ? std::vector<double>(static_cast<std::size_t>(table.columns()))
                                 : column_means(executor, table));
  const double* means = memory.data();
  const auto classes = static_cast<double>(table.columns());
  const auto of_row = [=] CANDOR_KERNEL(Index i) {
    double sum = 0;
    double own = 0;
    for (Index j = 0; j < table.columns(); ++j) {
      const double x = table(i, j) - means[j];
      sum += x;
      own += x * x;
    }
    return own - sum * sum / classes;
  };
  const double squares = executor.reduce(table.rows(), table.columns(), 0.0, Add{}, of_row);
  return std::sqrt(
      std::max(squares / classes / static_cast<double>(std::max<Index>(table.rows(), 1)), 1e-12));
}

struct Itself {
  CANDOR_HOST_DEVICE auto operator()(auto x) const { return std::array{x}; }
};

/// Fits pools of fixed tables to the likelihood of the labels.
template <class Space>
class PoolFitter {
 public:
  /// It believes that the offsets are near the logarithms of `class_shares`, and little else.
  template <class E>
  PoolFitter(const E& executor, BasicScoreTables<Space> scores,
             const std::vector<double>& class_shares, Columns columns = {})
      : scores_{std::move(scores)}, columns_{columns} {
    const auto rows = static_cast<double>(std::max<Index>(scores_.front().rows(), 1));
    for (const auto& table : scores_) {
      // Listed scores that say nothing still differ by rounding, and a row's label rounds otherwise
      // than its rest. A huge weight would turn that into evidence.
      const double spread =
          std::max(spread_of(executor, table, columns), columns.listed() ? 0.01 : 0);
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

  /// For the tables that go with these labels.
  template <class E>
  PoolFitter(const E& executor, const BasicScoreTables<Space>& scores,
             const BasicLabelShares<Space>& given)
      : PoolFitter{executor, scores, given.class_shares(), given.columns(scores.front())} {}

  PoolBelief belief;
  /// Whether each `likelihood` is a table of target probabilities instead, for a cross-entropy.
  bool has_targets = false;

  [[nodiscard]] const BasicScoreTables<Space>& scores() const { return scores_; }
  [[nodiscard]] Columns columns() const { return columns_; }

  /// Makes `output` the probabilities of a pool of its tables.
  template <class E>
  void probabilities(const E& executor, const Pool& pool, Table<E>& output) const {
    output.resize(scores_.front().rows(), scores_.front().columns());
    pool.probabilities(executor, scores_, output, columns_);
  }

  /// Moves `pool` toward its most probable value, and returns the logarithm of that probability.
  template <class E>
  double improve(const E& executor, TableView<E> likelihood, Pool& pool, int steps = 30) const {
    Table<E> terms(std::ssize(scores_) + 1, likelihood.rows());
    Table<E> slopes(columns_.listed() ? likelihood.rows() : 1, likelihood.columns());
    ListedSizes sizes{executor, columns_};
    Coordinates x = pool.weights;
    x.insert(x.end(), pool.offsets.begin(), pool.offsets.end());
    for (std::size_t n = 0; n < x.size(); ++n) x[n] /= unit(n);
    const Objective objective = [&](const Coordinates& at, Coordinates& gradient) {
      unpack(at, pool);
      std::vector<double> by_offset(pool.offsets.size());
      with_pooled_scores(executor, scores_, pool.weights, pool.offsets, sizes, [&](auto pooled) {
        const PoolSlopeKernel kernel{pooled, local(likelihood), local(terms), has_targets};
        if (columns_.listed()) {
          executor.for_each_row(likelihood, ListedSlopeKernel{kernel, local(slopes)});
          if (belief.offset_deviation > 0) by_offset = sizes.sums(slopes);
        } else {
          executor.sum_columns(likelihood, kernel, entries_of(slopes));
          std::copy_n(in_space<Host>(executor, slopes).data(), by_offset.size(), by_offset.begin());
        }
      });
      std::vector<double> sums(scores_.size() + 1);
      for (Index m = 0; double& sum : sums)
        sum = executor.sum_entries(terms.columns(), Itself{}, terms.view().row(m++).data())[0];
      return total(pool, sums, by_offset, gradient);
    };
    const double value =
        minimise(objective, x, scores_.size(), steps, tolerance(), fits_many_offsets() ? 1 : 2);
    unpack(x, pool);
    return -value;
  }

  /// Doubles the weights while that gains. Where the likelihood is flat in them, steps that stop at
  /// the `tolerance` of shortlists would leave them too low.
  template <class E>
  void sharpen(const E& executor, TableView<E> likelihood, Pool& pool) const {
    double value = log_probability(executor, likelihood, pool);
    for (Pool next = pool;; pool = next) {
      for (double& weight : next.weights) weight *= 2;
      const double before = std::exchange(value, log_probability(executor, likelihood, next));
      if (!(value > before)) return;
    }
  }

  template <class E>
  [[nodiscard]] double log_probability(const E& executor, TableView<E> likelihood,
                                       Pool pool) const {
    return improve(executor, likelihood, pool, 0);
  }

  /// In nats: a gain that is not worth another step. Chance alone gives a half for each offset.
  [[nodiscard]] double tolerance() const {
    return fits_many_offsets() ? 0.01 * static_cast<double>(columns_.shares.size()) : 0.02;
  }

 private:
  [[nodiscard]] bool fits_many_offsets() const {
    return columns_.listed() && belief.offset_deviation > 0;
  }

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
  CANDOR_NOINLINE double total(const Pool& pool, const std::vector<double>& sums,
                               const std::vector<double>& offset_slopes,
                               Coordinates& gradient) const {
    double value = -sums.back();
    const auto add = [&](std::size_t n, double slope, double departure, double deviation) {
      gradient[n] = 0;
      if (deviation == 0) return;
      value += 0.5 * (departure / deviation) * (departure / deviation);
      gradient[n] = (departure / deviation / deviation - slope) * unit(n);
    };
    for (std::size_t m = 0; m < scores_.size(); ++m) {
      add(m, sums[m], pool.weights[m] - belief.mean.weights[m], belief.weight_deviations[m]);
    }
    for (std::size_t j = 0; j < offset_slopes.size(); ++j) {
      add(scores_.size() + j, offset_slopes[j], pool.offsets[j] - belief.mean.offsets[j],
          belief.offset_deviation);
    }
    return value;
  }

  BasicScoreTables<Space> scores_;
  Columns columns_;
  /// A step of this size in each weight and offset changes the log-likelihood about equally.
  std::vector<double> units_;
};

template <class E, class Classes>
PoolFitter(const E&, BasicScoreTables<SpaceOf<E>>, const Classes&, Columns = {})
    -> PoolFitter<SpaceOf<E>>;

template <class E>
using FitterOn = PoolFitter<SpaceOf<E>>;

}  // namespace candor::detail
