#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "candor/core/config.hpp"

namespace candor::detail {

/// A normal variable lies within so many deviations of its mean 90% of the time.
inline constexpr double deviations_for_90 = 1.645;

/// A row of a random sample.
struct SampledRow {
  bool wrong;
  /// A model's chance that it is, which has not seen the answer.
  double doubt;
  /// The chance that it had of being drawn.
  double inclusion;
};

/// A 90% interval for the share of all rows that are wrong, from at least three of them.
///
/// This is survey sampling's regression estimator. The doubts, whose mean over all rows is known,
/// explain part of the answers, and only the rest is sampled. Bad doubts cost width, but no
/// honesty.
CANDOR_NOINLINE inline std::pair<double, double> rate_interval(std::span<const SampledRow> sample,
                                                               double mean_doubt) {
  const auto rows = static_cast<double>(sample.size());
  double total = 0;
  for (const SampledRow& row : sample) total += 1 / row.inclusion;
  const auto mean = [&](auto of) {
    double sum = 0;
    for (const SampledRow& row : sample) sum += of(row, 1 / (row.inclusion * total));
    return sum;
  };
  const double wrong = mean([](const SampledRow& row, double w) { return row.wrong ? w : 0; });
  const double doubt = mean([](const SampledRow& row, double w) { return w * row.doubt; });
  const auto answer_of = [&](const SampledRow& row) { return (row.wrong ? 1 : 0) - wrong; };
  const double covariance = mean(
      [&](const SampledRow& row, double w) { return w * (row.doubt - doubt) * answer_of(row); });
  const double spread = mean([&](const SampledRow& row, double w) {
    return w * (row.doubt - doubt) * (row.doubt - doubt);
  });
  // Where the sample says little, the slope is that of calibrated doubts.
  const double slope = std::clamp((rows * covariance + 0.5) / (rows * spread + 0.5), 0.0, 3.0);
  const double rate = std::clamp(wrong + slope * (mean_doubt - doubt), 0.0, 1.0);
  const double variance = mean([&](const SampledRow& row, double w) {
    const double residual = w * (answer_of(row) - slope * (row.doubt - doubt));
    return (1 - row.inclusion) * residual * residual * rows / (rows - 2);
  });
  // What one more surprising answer would move the rate by. The sample may have missed a few, so as
  // in Wilson's interval the margin grows on the side where they have room.
  const double step =
      mean([](const SampledRow& row, double w) { return (1 - row.inclusion) * w * w; });
  const auto margin = [&](double room) {
    const double shift = 0.4 * step * room;
    return std::max(shift + std::hypot(shift, deviations_for_90 * std::sqrt(variance)),
                    2 * step * room);
  };
  return {rate - margin(rate), rate + margin(1 - rate)};
}

}  // namespace candor::detail
