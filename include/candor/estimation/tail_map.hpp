#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <string_view>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/random.hpp"

namespace candor {

/// Draws in the stray cells and heavy tails of one column, so that they do not flatten the rest. It
/// keeps the order of the values and, near its centre, their unit.
///
/// @code
/// const candor::TailMap map = candor::TailMap::fit({1.2, 0.7, 2.5, 1.9, 1.4, -9999});
/// const double tamed = map(-9999);
/// @endcode
struct TailMap {
  double centre = 0;
  /// From about this distance to the centre on, the map is a logarithm. At 0 it changes nothing.
  double softness = 0;
  /// The bounds of its results.
  double low = 0;
  double high = 0;

  double operator()(double x) const { return softness > 0 ? std::clamp(bent(x), low, high) : x; }

  /// The map for these finite values. It changes nothing unless one lies over 8 robust deviations
  /// from their median. Each distinct value counts once, so that neither a column's many zeros nor
  /// a frequent code for "missing" decides what is typical.
  CANDOR_NOINLINE static TailMap fit(const std::vector<double>& all) {
    std::vector<double> values = sample_of(all);
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    if (values.size() < 3) return {};
    const double median = quantile(values, 0.5);
    const double spread = deviation(values);
    if (std::max(values.back() - median, median - values.front()) <= 8 * spread) return {};

    TailMap best{median, 4 * spread};
    constexpr std::size_t enough_for_a_shape = 20;
    if (values.size() >= enough_for_a_shape) {
      for (const double centre : {median, quantile(values, 0.01), quantile(values, 0.99)}) {
        for (const double share : {1.0, 1.0 / 4, 1.0 / 16, 1.0 / 64}) {
          const TailMap map{centre, share * spread};
          if (map.normality(values) > best.normality(values)) best = map;
        }
      }
    }
    for (double& value : values) value = best.bent(value);
    const double reach = 6 * deviation(values);
    best.low = quantile(values, 0.5) - reach;
    best.high = quantile(values, 0.5) + reach;
    return best;
  }

  /// @cond
  /// Some columns' maps as one record of a checkpoint, and the way back.
  static void write_all(CheckpointWriter& out, std::string_view name,
                        const std::vector<TailMap>& maps) {
    Matrix<double> table(std::ssize(maps), 4);
    double* next = table.data();
    for (const TailMap& map : maps) {
      for (const double value : {map.centre, map.softness, map.low, map.high}) *next++ = value;
    }
    out.write(name, table);
  }

  static std::vector<TailMap> read_all(CheckpointReader& in, std::string_view name, Index count) {
    const auto table =
        detail::read_shaped<Matrix<double>>(in, name, {count, 4}, detail::within(detail::finite));
    std::vector<TailMap> maps;
    for (Index j = 0; j < count; ++j) {
      if (table(j, 2) > table(j, 3)) in.refuse(name, "has a lower bound above its upper one");
      maps.push_back({table(j, 0), table(j, 1), table(j, 2), table(j, 3)});
    }
    return maps;
  }
  /// @endcond

 private:
  /// A sample tells the shape of many values, if it has their extremes.
  static std::vector<double> sample_of(const std::vector<double>& all) {
    constexpr Index most = 20'000;
    if (std::ssize(all) <= 2 * most) return all;
    const auto [least, greatest] = std::ranges::minmax(all);
    std::vector<double> sample{least, greatest};
    Random random = detail::random_for(detail::Stream::tail_sample, 0, 0);
    for (Index n = 0; n < most; ++n)
      sample.push_back(VectorView{all}[random.below(std::ssize(all))]);
    // A column that is nearly all one value has its others anywhere.
    const auto differs = [&](double value) { return value != sample[2]; };
    if (20 * std::ranges::count_if(sample, differs) > most) return sample;
    sample = {sample[2]};
    std::ranges::copy_if(all, std::back_inserter(sample),
                         [usual = sample[0]](double value) { return value != usual; });
    return sample;
  }

  [[nodiscard]] double bent(double x) const {
    return softness * std::asinh((x - centre) / softness);
  }

  static double quantile(const std::vector<double>& sorted, double share) {
    return sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size()))];
  }

  /// The median distance to the median, scaled to a normal distribution's deviation.
  static double deviation(std::vector<double> sorted) {
    const double median = quantile(sorted, 0.5);
    for (double& value : sorted) value = std::abs(value - median);
    const auto middle = sorted.begin() + std::ssize(sorted) / 2;
    std::ranges::nth_element(sorted, middle);
    return 1.4826 * *middle;
  }

  /// Grows with the correlation of the mapped deciles with those of a normal distribution.
  [[nodiscard]] double normality(const std::vector<double>& sorted) const {
    constexpr std::array normal{-1.2816, -0.8416, -0.5244, -0.2533, 0.0,
                                0.2533,  0.5244,  0.8416,  1.2816};
    double sum = 0;
    double squares = 0;
    double product = 0;
    for (std::size_t n = 0; n < normal.size(); ++n) {
      const double x = bent(quantile(sorted, static_cast<double>(n + 1) / 10)) / softness;
      sum += x;
      squares += x * x;
      product += x * normal.at(n);
    }
    return product / std::sqrt(squares - sum * sum / normal.size());
  }
};

}  // namespace candor
