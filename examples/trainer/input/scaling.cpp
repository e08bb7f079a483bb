#include "trainer/input/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace trainer {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double feature_at(const Table& table, Index row, Index column) {
  const double value = table.number(row, column);
  if (!(std::abs(value) < 1e300)) table.refuse(row, column, "a feature must be a finite number");
  return value;
}

}  // namespace

Scaling Scaling::fit(const TablePart& training) {
  const std::size_t size = training.columns.size();
  std::vector<double> lows(size, infinity);
  std::vector<double> highs(size, -infinity);
  bool whole = true;
  for (Index i = 0; i < training.rows; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      const double value = feature_at(training.table, i, training.columns[j]);
      lows[j] = std::min(lows[j], value);
      highs[j] = std::max(highs[j], value);
      whole = whole && value == std::floor(value);
    }
  }
  const double low = std::ranges::min(lows);
  const double high = std::ranges::max(highs);
  Scaling scaling{std::vector<double>(size), std::vector<double>(size, 1)};
  if ((training.table.holds_bytes() && high > 1) || (whole && low == 0 && high == 255)) {
    std::ranges::fill(scaling.ranges, 255);
    return scaling;
  }
  const auto fair = [](double a, double b) { return a == b || b - a >= 0.05; };
  if (low >= -1 && high <= 1 && std::ranges::equal(lows, highs, fair)) return scaling;
  for (std::size_t j = 0; j < size; ++j) {
    scaling.offsets[j] = std::clamp(0.0, lows[j], highs[j]);
    // A constant feature has taught nothing, so whatever new rows hold there becomes 0.
    scaling.ranges[j] = highs[j] > lows[j] ? highs[j] - lows[j] : infinity;
  }
  return scaling;
}

Features Scaling::apply(const TablePart& part) const {
  // Far beyond the training rows' range, a feature would only overflow the network.
  constexpr double farthest = 1e6;
  Features features(part.rows, std::ssize(offsets));
  float* next = features.data();
  for (Index i = 0; i < part.rows; ++i) {
    for (std::size_t j = 0; j < offsets.size(); ++j) {
      const double value = feature_at(part.table, i, part.columns[j]);
      *next++ =
          static_cast<float>(std::clamp((value - offsets[j]) / ranges[j], -farthest, farthest));
    }
  }
  return features;
}

void Scaling::centre(Features& scaled) const {
  for (Index i = 0; i < scaled.rows(); ++i) {
    for (Index j = 0; j < std::ssize(means); ++j) scaled(i, j) -= candor::VectorView{means}[j];
  }
}

std::vector<float> column_means(const Features& features) {
  std::vector<double> means(static_cast<std::size_t>(features.columns()));
  for (Index i = 0; i < features.rows(); ++i) {
    for (Index j = 0; j < features.columns(); ++j) candor::VectorView{means}[j] += features(i, j);
  }
  for (double& mean : means) mean /= static_cast<double>(features.rows());
  return {means.begin(), means.end()};
}

double root_mean_square(const Features& features) {
  const Index count = features.rows() * features.columns();
  double sum = 0;
  std::for_each_n(features.data(), count, [&](double x) { sum += x * x; });
  return std::sqrt(sum / static_cast<double>(count));
}

}  // namespace trainer
