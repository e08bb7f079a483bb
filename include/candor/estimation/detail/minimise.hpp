#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "candor/core/config.hpp"

namespace candor::detail {

using Coordinates = std::vector<double>;

/// Returns the value at `x`, and writes the gradient.
using Objective = std::function<double(const Coordinates& x, Coordinates& gradient)>;

/// The curvature that L-BFGS has seen.
class Curvature {
 public:
  void add(const Coordinates& from, const Coordinates& to, Coordinates change_of_slope) {
    Pair pair{to, std::move(change_of_slope)};
    add_scaled(pair.step, -1, from);
    pair.product = dot(pair.step, pair.change);
    if (pair.product > 1e-12) pairs_.push_back(std::move(pair));
  }

  [[nodiscard]] bool empty() const { return pairs_.empty(); }

  /// The inverse Hessian times `slope`, by the two-loop recursion.
  [[nodiscard]] Coordinates solve(Coordinates slope) const {
    Coordinates shares(pairs_.size());
    for (std::size_t n = pairs_.size(); n-- > 0;) {
      shares[n] = dot(pairs_[n].step, slope) / pairs_[n].product;
      add_scaled(slope, -shares[n], pairs_[n].change);
    }
    if (pairs_.empty()) return slope;
    const double scale = pairs_.back().product / dot(pairs_.back().change, pairs_.back().change);
    for (double& value : slope) value *= scale;
    for (std::size_t n = 0; n < pairs_.size(); ++n) {
      add_scaled(slope, shares[n] - dot(pairs_[n].change, slope) / pairs_[n].product,
                 pairs_[n].step);
    }
    return slope;
  }

 private:
  struct Pair {
    Coordinates step;
    Coordinates change;
    double product = 0;
  };

  static double dot(const Coordinates& a, const Coordinates& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }

  static void add_scaled(Coordinates& to, double factor, const Coordinates& values) {
    for (std::size_t n = 0; n < to.size(); ++n) to[n] += factor * values[n];
  }

  std::vector<Pair> pairs_;
};

/// x + length * direction, with the first `bounded` coordinates kept at 0 or more.
inline Coordinates moved(Coordinates x, const Coordinates& direction, double length,
                         std::size_t bounded) {
  for (std::size_t n = 0; n < x.size(); ++n) {
    x[n] = std::max(x[n] + length * direction[n], n < bounded ? 0 : -infinity);
  }
  return x;
}

/// At most `steps` of L-BFGS, which keeps the first `bounded` coordinates at 0 or more. It stops
/// once `patience` steps in a row gain less than `tolerance`. Returns the value.
CANDOR_NOINLINE inline double minimise(const Objective& objective, Coordinates& x,
                                       std::size_t bounded, int steps, double tolerance,
                                       int patience = 2) {
  constexpr int most_tries = 6;
  Coordinates slope(x.size());
  double value = objective(x, slope);
  Curvature curvature;
  for (int step = 0, idle = 0; step < steps && idle < patience; ++step) {
    const auto leave_bounds_alone = [&](Coordinates& values) {
      for (std::size_t n = 0; n < bounded; ++n)
        values[n] = x[n] == 0 && slope[n] >= 0 ? 0 : values[n];
    };
    Coordinates descent = slope;
    leave_bounds_alone(descent);
    descent = curvature.solve(std::move(descent));
    leave_bounds_alone(descent);

    Coordinates next;
    Coordinates next_slope(x.size());
    double next_value = infinity;
    for (int tried = 0; tried < most_tries && !(next_value < value); ++tried) {
      next = moved(x, descent, -std::ldexp(1.0, -2 * tried), bounded);
      next_value = objective(next, next_slope);
    }
    if (!(next_value < value)) {
      if (curvature.empty() || idle > 0) break;
      // The curvature may be stale after a bound was met, so the slope alone gets a try.
      curvature = {};
      idle = patience - 1;
      continue;
    }
    idle = value - next_value < tolerance ? idle + 1 : 0;
    Coordinates change = next_slope;
    for (std::size_t n = 0; n < x.size(); ++n) change[n] -= slope[n];
    leave_bounds_alone(change);
    curvature.add(x, next, std::move(change));
    x = std::move(next);
    slope = std::move(next_slope);
    value = next_value;
  }
  return value;
}

}  // namespace candor::detail
