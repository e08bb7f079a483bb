#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "candor/core/view.hpp"
#include "candor/label/mixture_fit.hpp"
#include "candor/math/exponential.hpp"

// The fit of two Gaussians to one group of values, whoever runs its loops.
namespace candor::detail {

/// `loss` on the scale from `least` to `most`. Halves have a range that cannot overflow.
constexpr double scaled_loss(double loss, double least, double most) {
  return most / 2 > least / 2 ? (loss / 2 - least / 2) / (most / 2 - least / 2) : 0;
}

/// The functions of x that a fit defines.
class MixtureDensity {
 public:
  CANDOR_HOST_DEVICE explicit MixtureDensity(const MixtureFit& fit)
      : low_{fit.low}, high_{fit.high} {}

  [[nodiscard]] CANDOR_HOST_DEVICE auto log_density(auto x) const {
    return log_of_sum(low_(x), high_(x));
  }

  [[nodiscard]] CANDOR_HOST_DEVICE auto chance_of_high(auto x) const {
    return 1 / (1 + math::exp(low_(x) - high_(x)));
  }

 private:
  /// The logarithm of a Gaussian's weight times its density.
  struct Part {
    CANDOR_HOST_DEVICE explicit Part(Gaussian gaussian)
        : mean{gaussian.mean},
          curvature{0.5 / gaussian.variance},
          log_peak{
              std::log(gaussian.weight / std::sqrt(2 * std::numbers::pi * gaussian.variance))} {}

    CANDOR_HOST_DEVICE auto operator()(auto x) const {
      return log_peak - (x - mean) * (x - mean) * curvature;
    }

    double mean;
    double curvature;
    double log_peak;
  };

  Part low_;
  Part high_;
};

struct LogDensity : MixtureDensity {
  using MixtureDensity::MixtureDensity;
  CANDOR_HOST_DEVICE auto operator()(auto x) const { return log_density(x); }
};

struct ChanceOfHigh : MixtureDensity {
  using MixtureDensity::MixtureDensity;
  CANDOR_HOST_DEVICE auto operator()(auto x) const { return chance_of_high(x); }
};

/// What a round of EM adds up, for a value whose share in the higher Gaussian is `high`.
CANDOR_HOST_DEVICE auto moments(auto x, auto high, auto log_likelihood) {
  const auto low = 1 - high;
  return std::array{low, low * x, low * x * x, high, high * x, high * x * x, log_likelihood};
}

struct MomentsByCut {
  double cut;
  CANDOR_HOST_DEVICE auto operator()(auto x) const {
    return moments(x, select(x >= cut, 1, 0), 0 * x);
  }
};

struct MomentsByDensity : MixtureDensity {
  using MixtureDensity::MixtureDensity;
  CANDOR_HOST_DEVICE auto operator()(auto x) const {
    return moments(x, chance_of_high(x), log_density(x));
  }
};

/// One round of EM. Returns the mean log-likelihood.
template <class Values, class Moments>
CANDOR_HOST_DEVICE double fit_gaussians(const Values& values, Moments of_value,
                                        double added_variance, MixtureFit& fit) {
  const auto sums = values.sum(of_value);
  const auto count = static_cast<double>(values.size());
  const auto gaussian = [&](double shares, double sum, double squares) {
    // It keeps a Gaussian without rows finite.
    const double mass = shares + 1e-15;
    const double mean = sum / mass;
    return Gaussian{mass / count, mean,
                    std::max(squares / mass - mean * mean, 0.0) + added_variance};
  };
  fit.low = gaussian(sums[0], sums[1], sums[2]);
  fit.high = gaussian(sums[3], sums[4], sums[5]);
  if (fit.high.mean < fit.low.mean) std::swap(fit.low, fit.high);
  return sums[6] / count;
}

/// A split of sorted values in two: the least of the upper group, and the squared error it saves.
struct Cut {
  double value;
  double gain;

  [[nodiscard]] constexpr Cut or_later(Cut later) const {
    return later.gain > gain ? later : *this;
  }
};

/// The best cut before one of the places [first, end). `below` is the sum of the values before
/// `first`, and `total` that of all. Further values may lie elsewhere: `lesser` and `greater` ones.
constexpr Cut best_cut(VectorView<const double> sorted, Index first, Index end, double below,
                       double total, Index lesser = 0, Index greater = 0) {
  const auto count = static_cast<double>(lesser + sorted.size() + greater);
  Cut best{sorted[sorted.size() - 1], 0};
  for (Index i = first; i < end; ++i) {
    const double lower = std::exchange(below, below + sorted[i]);
    if (i == 0 ? lesser == 0 : sorted[i] == sorted[i - 1]) continue;
    const auto left = static_cast<double>(lesser + i);
    const double gap = lower - left * total / count;
    best = best.or_later({sorted[i], gap * gap / (left * (count - left))});
  }
  return best;
}

/// All peaks lie between the means, so there are two if the density falls and then rises there.
struct Ridge {
  static constexpr Index points = 513;

  static constexpr double point(const MixtureFit& fit, Index i) {
    return std::lerp(fit.low.mean, fit.high.mean, static_cast<double>(i) / (points - 1));
  }

  static constexpr bool has_two_peaks(const double* log_density) {
    constexpr double rounding = 1e-12;
    bool fallen = false;
    for (Index i = 1; i < points; ++i) {
      if (fallen && log_density[i] > log_density[i - 1] + rounding) return true;
      fallen = fallen || log_density[i] < log_density[i - 1] - rounding;
    }
    return false;
  }
};

/// `values` lie in [0, 1]. They have a `size`, a `least` and a `best_cut`, `sum` the terms of a
/// function, and say whether a fit `has_two_peaks`.
template <class Values>
CANDOR_HOST_DEVICE MixtureFit fit_two_gaussians(const Values& values,
                                                const LossMixtureOptions& options) {
  MixtureFit fit;
  if (values.size() == 0) return fit;
  const double cut = values.best_cut().value;
  fit_gaussians(values, MomentsByCut{cut}, options.added_variance, fit);
  const bool all_equal = values.least() == cut;

  for (double last = -infinity; !all_equal && fit.rounds < options.max_rounds;) {
    const double likelihood =
        fit_gaussians(values, MomentsByDensity{fit}, options.added_variance, fit);
    ++fit.rounds;
    if (likelihood - std::exchange(last, likelihood) < options.tolerance) break;
  }
  const bool too_few = options.per_class && values.size() < options.min_class_rows;
  fit.separated = !all_equal && !too_few && values.has_two_peaks(fit);
  return fit;
}

}  // namespace candor::detail
