#include "trainer/input/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <candor/cpu/parallel.hpp>
#include <candor/cpu/sequential.hpp>
#include <candor/estimation/detail/tables.hpp>

namespace trainer {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double feature_at(const Table& table, Index row, Index column) {
  const double value = table.number(row, column);
  if (!(std::abs(value) < 1e300)) table.refuse(row, column, "a feature must be a finite number");
  return value;
}

/// The features have been checked.
std::vector<candor::TailMap> tail_maps_of(const TablePart& training) {
  std::vector<candor::TailMap> maps(training.columns.size());
  const auto fit = [&](Index j) {
    std::vector<double> values(static_cast<std::size_t>(training.rows));
    for (Index i = 0; double& value : values) {
      value = training.table.number(i++, candor::VectorView{training.columns}[j]);
    }
    candor::VectorView{maps}[j] = candor::TailMap::fit(std::move(values));
  };
  candor::par.for_each(std::ssize(maps), fit, 16 * training.rows);
  return maps;
}

}  // namespace

Scaling Scaling::fit(const TablePart& training, bool draw_in_tails) {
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
  scaling.tails.resize(size);
  if ((training.table.holds_bytes() && high > 1) || (whole && low == 0 && high == 255)) {
    std::ranges::fill(scaling.ranges, 255);
    return scaling;
  }
  const auto fair = [](double a, double b) { return a == b || b - a >= 0.05; };
  if (low >= -1 && high <= 1 && std::ranges::equal(lows, highs, fair)) return scaling;
  if (draw_in_tails) scaling.tails = tail_maps_of(training);
  for (std::size_t j = 0; j < size; ++j) {
    lows[j] = scaling.tails[j](lows[j]);
    highs[j] = scaling.tails[j](highs[j]);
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
      const double value = tails[j](feature_at(part.table, i, part.columns[j]));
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
  const std::vector<double> means = candor::detail::column_means(candor::seq, features);
  return {means.begin(), means.end()};
}

double root_mean_square(candor::MatrixView<const float> features) {
  const Index count = features.rows() * features.columns();
  double sum = 0;
  std::for_each_n(features.data(), count, [&](double x) { sum += x * x; });
  return std::sqrt(sum / static_cast<double>(count));
}

double median_row_size(const Features& features) {
  std::vector<double> sizes(static_cast<std::size_t>(features.rows()));
  for (Index i = 0; double& size : sizes) size = root_mean_square(features.view().slice(i++, 1));
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return sizes.empty() ? 0 : *middle;
}

}  // namespace trainer
