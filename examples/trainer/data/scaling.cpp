#include "trainer/data/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <candor/cpu/parallel.hpp>
#include <candor/cpu/sequential.hpp>
#include <candor/estimation/detail/tables.hpp>

namespace trainer {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<candor::TailMap> tail_maps_of(const Numbers& training) {
  std::vector<candor::TailMap> maps(static_cast<std::size_t>(training.columns));
  const auto fit = [&](Index j) {
    std::vector<double> values(static_cast<std::size_t>(training.rows));
    for (Index i = 0; double& value : values) value = training.at(i++, j);
    candor::VectorView{maps}[j] = candor::TailMap::fit(values);
  };
  candor::par.for_each(std::ssize(maps), fit, 16 * training.rows);
  return maps;
}

}  // namespace

Scaling Scaling::fit(const Numbers& training, bool draw_in_tails) {
  const auto size = static_cast<std::size_t>(training.columns);
  if (size == 0) return {};
  std::vector<double> lows(size, infinity);
  std::vector<double> highs(size, -infinity);
  bool whole = true;
  for (Index i = 0; i < training.rows; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      const double value = training.at(i, static_cast<Index>(j));
      lows[j] = std::min(lows[j], value);
      highs[j] = std::max(highs[j], value);
      whole = whole && value == std::floor(value);
    }
  }
  const double low = std::ranges::min(lows);
  const double high = std::ranges::max(highs);
  Scaling scaling{std::vector<double>(size), std::vector<double>(size, 1)};
  scaling.tails.resize(size);
  if ((training.are_bytes && high > 1) || (whole && low == 0 && high == 255)) {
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

float Scaling::operator()(Index column, double value) const {
  // Far beyond the training rows' range, a feature would only overflow the network.
  constexpr double farthest = 1e6;
  const auto j = static_cast<std::size_t>(column);
  return static_cast<float>(
      std::clamp((tails[j](value) - offsets[j]) / ranges[j], -farthest, farthest));
}

candor::MatrixView<const float> Scaling::values_of(const Features& features) const {
  return candor::detail::left_columns(features.view(), std::ssize(offsets));
}

void Scaling::hold(Features& scaled) const {
  for (Index i = 0; holds_new_rows && i < scaled.rows(); ++i) {
    for (Index j = 0; j < std::ssize(offsets); ++j)
      scaled(i, j) = std::clamp(scaled(i, j), -2.0F, 2.0F);
  }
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
  const Index count = std::max<Index>(features.rows() * features.columns(), 1);
  double sum = 0;
  for (Index i = 0; i < features.rows(); ++i) {
    for (Index j = 0; j < features.columns(); ++j) sum += double{features(i, j)} * features(i, j);
  }
  return std::sqrt(sum / static_cast<double>(count));
}

double median_row_size(candor::MatrixView<const float> features) {
  std::vector<double> sizes(static_cast<std::size_t>(features.rows()));
  for (Index i = 0; double& size : sizes) size = root_mean_square(features.slice(i++, 1));
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return sizes.empty() ? 0 : *middle;
}

}  // namespace trainer
