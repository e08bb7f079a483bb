#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

#include "candor/core/metric.hpp"
#include "candor/core/view.hpp"

namespace candor::detail {

/// A power of two that brings a row with this largest magnitude near 1, so that its squares do not
/// overflow.
CANDOR_HOST_DEVICE inline double scale_to_one(double largest) {
  const int exponent = std::ilogb(largest < 0x1p-1000 ? 0x1p-1000 : largest);
  return std::ldexp(1.0, -std::clamp(exponent, -1000, 1000));
}

/// How features become float rows in a safe range, and how their scores become similarities.
///
/// For cosine, rows have length 1. For the other metrics one power of two scales them all. The
/// score is the dot product for the inner product, and else minus half the squared distance, which
/// unlike a cosine near 1 does not cancel: it tells apart rows that differ in their last bits.
class FeatureScale {
 public:
  /// Queries are given the `unit` of the set that they are to be compared with.
  FeatureScale(Metric metric, double unit)
      : metric_{metric}, unit_{metric == Metric::cosine ? 1 : unit} {}

  [[nodiscard]] constexpr Metric metric() const { return metric_; }
  /// 0 until it is given or settled.
  [[nodiscard]] constexpr double unit() const { return unit_; }

  /// Chooses the unit if there is none, and refuses a row that does not fit. `refuse_non_finite()`
  /// throws if some entry is not finite.
  template <class Refuse>
  void settle(std::string_view where, std::string_view name, std::span<const double> lengths,
              Refuse refuse_non_finite) {
    if (unit_ == 0) unit_ = unit_for(lengths);
    for (const double& length : lengths) {
      if (fits(length)) continue;
      if (!std::isfinite(length)) refuse_non_finite();
      fail(where, name, "[", &length - lengths.data(), "] has the length ", length,
           ", but must have 0 or one in ", allowed_lengths().text(),
           " to be compared with the other rows in float");
    }
  }

  [[nodiscard]] bool fits(double length) const {
    return length == 0 || allowed_lengths().contains(length);
  }

  /// What a row of this length is multiplied by.
  [[nodiscard]] constexpr double factor(double length) const {
    return 1 / (metric_ == Metric::cosine && length > 0 ? length : unit_);
  }

  [[nodiscard]] CANDOR_HOST_DEVICE float similarity(float score) const {
    if (metric_ == Metric::cosine) return std::max(1 + score, -1.0F);
    const auto wide = static_cast<double>(score);
    return static_cast<float>(metric_ == Metric::euclidean ? 0 - std::sqrt(-2 * wide) * unit_
                                                           : wide * unit_ * unit_);
  }

  void to_similarities(MatrixView<float> scores) const {
    for (Index i = 0; i < scores.rows(); ++i) {
      for (Index n = 0; n < scores.columns(); ++n) scores(i, n) = similarity(scores(i, n));
    }
  }

 private:
  // In units, the longest row of a set is about 2^40 long, and any row must lie between these.
  static constexpr double shortest = 0x1p-40;
  static constexpr double longest = 0x1p60;

  static double unit_for(std::span<const double> lengths) {
    double top = 0;
    for (const double length : lengths) top = std::isfinite(length) ? std::max(top, length) : top;
    return top == 0 ? 1 : std::ldexp(1.0, std::max(std::ilogb(top) - 40, -1000));
  }

  [[nodiscard]] Interval allowed_lengths() const {
    return metric_ == Metric::cosine ? Interval{'[', 1e-300, 1e300, ']'}
                                     : Interval{'[', shortest * unit_, longest * unit_, ']'};
  }

  Metric metric_;
  double unit_;
};

}  // namespace candor::detail
