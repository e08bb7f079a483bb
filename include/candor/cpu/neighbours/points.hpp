#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "candor/core/feature_scale.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/cpu/dense.hpp"

namespace candor::detail {

/// Features as float rows, and the exact score of a pair of them, as `FeatureScale` has them.
template <class S>
class Points {
 public:
  /// Queries are given the `unit` of the set that they are to be compared with.
  template <class E, class T>
  Points(const E& executor, std::string_view where, std::string_view name,
         MatrixView<const T> features, Metric metric, double unit = 0)
      : scale_{metric, unit},
        rows_{features.rows(), features.columns()},
        lengths_(static_cast<std::size_t>(features.rows())) {
    const VectorView<double> lengths{lengths_};
    // Once the unit is known, a row is copied while it is in the cache.
    const bool one_pass = scale_.unit() != 0;
    const auto measure = [&](Index i) {
      lengths[i] = length_of(features.row(i));
      if (one_pass && scale_.fits(lengths[i])) take(features.row(i), i);
    };
    executor.for_each(size(), measure, features.columns());
    scale_.settle(where, name, lengths_, [&] { check_values(where, name, features, finite); });
    if (one_pass) return;
    executor.for_each(size(), [&](Index i) { take(features.row(i), i); }, features.columns());
  }

  [[nodiscard]] Index size() const { return rows_.rows(); }
  [[nodiscard]] const Rows<S>& rows() const { return rows_; }
  [[nodiscard]] const FeatureScale& scale() const { return scale_; }
  [[nodiscard]] const std::vector<double>& lengths() const { return lengths_; }
  [[nodiscard]] Metric metric() const { return scale_.metric(); }
  [[nodiscard]] double unit() const { return scale_.unit(); }
  [[nodiscard]] bool is_zero(Index i) const { return VectorView{lengths_}[i] == 0; }

  /// A function of the two rows alone, and the same either way round.
  [[nodiscard]] float score(Index i, const Points& others, Index j) const {
    if (metric() == Metric::inner_product) return dot(rows_[i], others.rows_[j], rows_.registers());
    const float score = -0.5F * squared_distance(rows_[i], others.rows_[j], rows_.registers());
    // A row of zeros lies at the distance 1 from the others, but counts as at a right angle to
    // them.
    const bool may_be_zero = metric() == Metric::cosine && (score == 0 || score < -0.25F);
    return may_be_zero && (is_zero(i) || others.is_zero(j)) ? -1 : score;
  }

  [[nodiscard]] float similarity(float score) const { return scale_.similarity(score); }

 private:
  /// Not finite if an entry is not. Floats cannot overflow it, but doubles need scaling.
  template <class T>
  CANDOR_NOINLINE CANDOR_FLATTEN static double length_of(VectorView<const T> row) {
    double scale = 1;
    if constexpr (sizeof(T) > sizeof(float)) {
      double largest = 0;
      for (Index j = 0; j < row.size(); ++j) {
        largest = std::max(largest, std::abs(static_cast<double>(row[j])));
      }
      scale = scale_to_one(largest);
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
    const double factor = scale_.factor(VectorView{lengths_}[i]);
    float* target = &rows_.view()(i, 0);
    // Adding 0 turns -0 into 0, so that equal rows have equal bits.
    for (Index j = 0; j < row.size(); ++j) {
      target[j] = static_cast<float>(static_cast<double>(row[j]) * factor) + 0.0F;
    }
    std::fill(target + row.size(), target + rows_.columns(), 0.0F);
  }

  FeatureScale scale_;
  Rows<S> rows_;
  std::vector<double> lengths_;
};

}  // namespace candor::detail
