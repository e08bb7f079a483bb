#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "candor/core/checks.hpp"
#include "candor/core/metric.hpp"
#include "candor/cpu/neighbours/dense.hpp"

namespace candor::detail {

/// Features as float rows in a safe range, and the exact score of a pair of them.
///
/// For cosine, rows have length 1. For the other metrics one power of two scales them all. The
/// score is the dot product for the inner product, and else minus half the squared distance, which
/// unlike a cosine near 1 does not cancel: it tells apart rows that differ in their last bits.
template <class S>
class Points {
 public:
  /// Queries are given the `unit` of the set that they are to be compared with.
  template <class E, class T>
  Points(const E& executor, std::string_view where, std::string_view name,
         MatrixView<const T> features, Metric metric, double unit = 0)
      : metric_{metric},
        unit_{metric == Metric::cosine ? 1 : unit},
        rows_{features.rows(), features.columns()},
        lengths_(static_cast<std::size_t>(features.rows())) {
    const VectorView<double> lengths{lengths_};
    // Once the unit is known, a row is copied while it is in the cache.
    const bool one_pass = unit_ != 0;
    const auto measure = [&](Index i) {
      lengths[i] = length_of(features.row(i));
      if (one_pass && in_range(lengths[i])) take(features.row(i), i);
    };
    executor.for_each(size(), measure, features.columns());
    if (!one_pass) unit_ = choose_unit();
    for (Index i = 0; i < size(); ++i) {
      if (in_range(lengths[i])) continue;
      if (!std::isfinite(lengths[i])) check_values(where, name, features, finite);
      fail(where, name, "[", i, "] has the length ", lengths[i], ", but must have 0 or one in ",
           allowed_lengths().text(), " to be compared with the other rows in float");
    }
    if (one_pass) return;
    executor.for_each(size(), [&](Index i) { take(features.row(i), i); }, features.columns());
  }

  [[nodiscard]] Index size() const { return rows_.rows(); }
  [[nodiscard]] const Rows<S>& rows() const { return rows_; }
  [[nodiscard]] Metric metric() const { return metric_; }
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] bool is_zero(Index i) const { return VectorView{lengths_}[i] == 0; }

  /// A function of the two rows alone, and the same either way round.
  [[nodiscard]] float score(Index i, const Points& others, Index j) const {
    if (metric_ == Metric::inner_product) return dot(rows_[i], others.rows_[j], rows_.registers());
    const float score = -0.5F * squared_distance(rows_[i], others.rows_[j], rows_.registers());
    // A row of zeros lies at the distance 1 from the others, but counts as at a right angle to
    // them.
    const bool may_be_zero = metric_ == Metric::cosine && (score == 0 || score < -0.25F);
    return may_be_zero && (is_zero(i) || others.is_zero(j)) ? -1 : score;
  }

  [[nodiscard]] float similarity(float score) const {
    if (metric_ == Metric::cosine) return std::max(1 + score, -1.0F);
    const auto wide = static_cast<double>(score);
    return static_cast<float>(metric_ == Metric::euclidean ? 0 - std::sqrt(-2 * wide) * unit_
                                                           : wide * unit_ * unit_);
  }

 private:
  // In units, the longest row of a set is about 2^40 long, and any row must lie between these.
  static constexpr double shortest = 0x1p-40;
  static constexpr double longest = 0x1p60;

  /// Not finite if an entry is not. Floats cannot overflow it, but doubles need scaling.
  template <class T>
  CANDOR_NOINLINE CANDOR_FLATTEN static double length_of(VectorView<const T> row) {
    double scale = 1;
    if constexpr (sizeof(T) > sizeof(float)) {
      double largest = 0x1p-1000;
      for (Index j = 0; j < row.size(); ++j) {
        largest = std::max(largest, std::abs(static_cast<double>(row[j])));
      }
      scale = std::ldexp(1.0, -std::clamp(std::ilogb(largest), -1000, 1000));
    }
    using Wide = typename S::template With<double>;
    const auto add_square = [&](Lanes<Wide> x, Lanes<Wide> sum) {
      return fma(x * scale, x * scale, sum);
    };
    const double square =
        accumulate<Wide>(divide_up(row.size(), Wide::width), [&](Index r, Lanes<Wide> sum) {
          const Index j = r * Wide::width;
          if (row.stride() == 1 && j + Wide::width <= row.size()) {
            return add_square(Wide::load(&row[j]), sum);
          }
          return add_square(Wide::generate([&](Index lane) {
                              return j + lane < row.size() ? static_cast<double>(row[j + lane]) : 0;
                            }),
                            sum);
        });
    return std::sqrt(square) / scale;
  }

  template <class T>
  CANDOR_NOINLINE void take(VectorView<const T> row, Index i) {
    const double length = VectorView{lengths_}[i];
    const double factor = 1 / (metric_ == Metric::cosine && length > 0 ? length : unit_);
    float* target = &rows_.view()(i, 0);
    // Adding 0 turns -0 into 0, so that equal rows have equal bits.
    for (Index j = 0; j < row.size(); ++j) {
      target[j] = static_cast<float>(static_cast<double>(row[j]) * factor) + 0.0F;
    }
    std::fill(target + row.size(), target + rows_.columns(), 0.0F);
  }

  [[nodiscard]] double choose_unit() const {
    double top = 0;
    for (const double length : lengths_) top = std::isfinite(length) ? std::max(top, length) : top;
    return top == 0 ? 1 : std::ldexp(1.0, std::max(std::ilogb(top) - 40, -1000));
  }

  [[nodiscard]] Interval allowed_lengths() const {
    return metric_ == Metric::cosine ? Interval{'[', 1e-300, 1e300, ']'}
                                     : Interval{'[', shortest * unit_, longest * unit_, ']'};
  }

  [[nodiscard]] bool in_range(double length) const {
    return length == 0 || allowed_lengths().contains(length);
  }

  Metric metric_;
  double unit_;
  Rows<S> rows_;
  std::vector<double> lengths_;
};

}  // namespace candor::detail
