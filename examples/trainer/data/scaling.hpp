#pragma once

#include <functional>
#include <vector>

#include <candor/core/matrix.hpp>
#include <candor/estimation/tail_map.hpp>

#include "trainer/data/table.hpp"

namespace trainer {

using Features = candor::Matrix<float>;

/// Columns of finite numbers.
struct Numbers {
  Index rows;
  Index columns;
  bool are_bytes;
  std::function<double(Index row, Index column)> at;
};

/// Brings each feature to a range of about 1, as (tail(x) - offset) / range.
struct Scaling {
  std::vector<double> offsets{};
  std::vector<double> ranges{};
  /// The root mean square of the scaled training rows, by which rows of another scale are noticed.
  double typical = 0;
  /// What `centre` subtracts from all features, if anything.
  std::vector<float> means{};
  /// One for each feature.
  std::vector<candor::TailMap> tails{};
  /// Whether `hold` does anything. Models before format 3 predict without it.
  bool holds_new_rows = true;

  /// Bytes are divided by 255, and features within [-1, 1] that all have a fair range stay as they
  /// are. Otherwise each is divided by its range, and moved as little as makes that range hold 0.
  /// With `draw_in_tails`, a feature's stray cells and heavy tails do not count toward its range.
  static Scaling fit(const Numbers& training, bool draw_in_tails);

  [[nodiscard]] float operator()(Index column, double value) const;
  /// The features that it has made. Others may follow them.
  [[nodiscard]] candor::MatrixView<const float> values_of(const Features& features) const;
  /// Keeps new rows' values near the training rows', which lie within [-1, 1]. A counter that has
  /// moved on would else outweigh all other features.
  void hold(Features& scaled) const;
  void centre(Features& scaled) const;
};

std::vector<float> column_means(const Features& features);

double root_mean_square(candor::MatrixView<const float> features);

/// The median of the rows' own root mean squares, which a few stray cells do not move.
double median_row_size(candor::MatrixView<const float> features);

}  // namespace trainer
