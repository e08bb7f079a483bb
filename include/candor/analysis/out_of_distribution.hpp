#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string_view>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/math/exponential.hpp"

namespace candor {

/// How far the scores of foreign (out-of-distribution) rows lie above those of known ones. The
/// first three members are negative if they lie below.
struct OutOfDistributionStatistics {
  /// The area between the two empirical distribution functions, which is the gap of the means.
  double cdf_area = 0;
  /// The largest gap between those functions.
  double kolmogorov_smirnov = 0;
  /// The root of the unbiased estimate of the squared maximum mean discrepancy, with the area's
  /// sign. The kernel is a Gaussian whose deviation is the mean distance between two of all the
  /// scores.
  double mmd = 0;
  /// The chance that a foreign row scores above a known one, a tie counting half.
  double auroc = 0.5;
};

namespace detail {

template <class T>
std::vector<double> sorted_scores(std::string_view name, VectorView<const T> scores) {
  constexpr std::string_view where = "out_of_distribution_statistics";
  if (scores.size() < 2) {
    fail(where, name, " has ", scores.size(), " entries, but must have 2 or more");
  }
  check_size(where, name, scores, scores.size());
  check_values(where, name, scores, {'[', -1e100, 1e100, ']'});
  std::vector<double> sorted;
  sorted.reserve(static_cast<std::size_t>(scores.size()));
  for (Index i = 0; i < scores.size(); ++i) sorted.push_back(static_cast<double>(scores[i]));
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

inline double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline double mean_distance(const std::vector<double>& a, const std::vector<double>& b) {
  std::vector<double> all(a.size() + b.size());
  std::merge(a.begin(), a.end(), b.begin(), b.end(), all.begin());
  const auto count = static_cast<double>(all.size());
  double total = 0;
  // The gap before entry i lies between i times count - i pairs.
  for (std::size_t i = 1; i < all.size(); ++i) {
    total += (all[i] - all[i - 1]) * static_cast<double>(i) * (count - static_cast<double>(i));
  }
  return total / (count * (count - 1) / 2);
}

/// A row is one score, and its columns are the scores that it is compared with.
struct GaussianSumKernel {
  static constexpr int arrays = 1;

  VectorView<const double> own;
  MatrixView<const double> others;
  double deviation;
  VectorView<double> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto x = row.load(own);
    const auto y = row.load(others, infinity);
    const typename Row::Real scale = 1 / deviation;
    row.store(output, row.sum([&](const auto& j) {
      const auto distance = (x - y[j]) * scale;
      return exp_bounded(-0.5 * distance * distance);
    }));
  }
};

/// The kernel's mean over all pairs; within one set, without a score's pair with itself.
template <class E>
double mean_affinity(const E& executor, const std::vector<double>& a, const std::vector<double>& b,
                     double deviation) {
  std::vector<double> sums(a.size());
  const MatrixView repeated{b.data(), std::ssize(a), std::ssize(b), 0, 1};
  executor.for_each_row(repeated, GaussianSumKernel{a, repeated, deviation, sums});
  const double own = &a == &b ? 1 : 0;
  return (mean_of(sums) - own) / (static_cast<double>(b.size()) - own);
}

/// Walks up the sorted scores, for the statistics that depend on ranks alone.
inline OutOfDistributionStatistics rank_statistics(const std::vector<double>& known,
                                                   const std::vector<double>& foreign) {
  const auto share = [](const std::vector<double>& all, auto end) {
    return static_cast<double>(end - all.begin()) / static_cast<double>(all.size());
  };
  OutOfDistributionStatistics result{.auroc = 0};
  for (auto a = known.begin(), b = foreign.begin(); a != known.end() || b != foreign.end();) {
    const double score =
        std::min(a != known.end() ? *a : infinity, b != foreign.end() ? *b : infinity);
    const double known_below = share(known, a);
    const double foreign_below = share(foreign, b);
    a = std::upper_bound(a, known.end(), score);
    b = std::upper_bound(b, foreign.end(), score);
    result.auroc += (share(foreign, b) - foreign_below) * (known_below + share(known, a)) / 2;
    const double gap = share(known, a) - share(foreign, b);
    if (std::abs(gap) > std::abs(result.kolmogorov_smirnov)) result.kolmogorov_smirnov = gap;
  }
  return result;
}

}  // namespace detail

/// Measures how well a score of uncertainty, such as `predictive_entropy`, detects rows that are
/// unlike the training data. `known` has the scores of rows like the training data, and `foreign`
/// those of other rows. Each needs at least two, all finite. The time grows with the square of
/// their number.
/// @code
/// const std::vector known{0.1, 0.2, 0.4}, foreign{0.3, 0.8, 0.9};
/// const double auroc = candor::out_of_distribution_statistics(candor::par, known, foreign).auroc;
/// @endcode
template <Executor E, VectorLike Known, VectorLike Foreign>
OutOfDistributionStatistics out_of_distribution_statistics(const E& executor, const Known& known,
                                                           const Foreign& foreign) {
  const std::vector<double> a = detail::sorted_scores("known", detail::input_vector(known));
  const std::vector<double> b = detail::sorted_scores("foreign", detail::input_vector(foreign));
  OutOfDistributionStatistics result = detail::rank_statistics(a, b);
  result.cdf_area = detail::mean_of(b) - detail::mean_of(a);
  if (const double deviation = detail::mean_distance(a, b); std::isnormal(deviation)) {
    const double square = detail::mean_affinity(executor, a, a, deviation) +
                          detail::mean_affinity(executor, b, b, deviation) -
                          2 * detail::mean_affinity(executor, a, b, deviation);
    result.mmd = std::copysign(std::sqrt(std::max(square, 0.0)), result.cdf_area);
  }
  return result;
}

}  // namespace candor
