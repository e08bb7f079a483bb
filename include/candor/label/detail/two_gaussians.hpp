#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "candor/core/reductions.hpp"
#include "candor/label/mixture_fit.hpp"
#include "candor/math/exponential.hpp"
#include "candor/math/transform.hpp"

// The fit of two Gaussians to one group of values.
namespace candor::detail {

/// The functions of x that a fit defines.
class MixtureDensity {
 public:
  explicit MixtureDensity(const MixtureFit& fit) : low_{fit.low}, high_{fit.high} {}

  [[nodiscard]] CANDOR_HOST_DEVICE auto log_density(auto x) const {
    return log_of_sum(low_(x), high_(x));
  }

  [[nodiscard]] CANDOR_HOST_DEVICE auto chance_of_high(auto x) const {
    return 1 / (1 + math::exp(low_(x) - high_(x)));
  }

 private:
  /// The logarithm of a Gaussian's weight times its density.
  struct Part {
    explicit Part(Gaussian gaussian)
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

/// 0 unless the fit is separated.
struct ChanceOfHigh : MixtureDensity {
  bool separated;

  explicit ChanceOfHigh(const MixtureFit& fit) : MixtureDensity{fit}, separated{fit.separated} {}

  CANDOR_HOST_DEVICE auto operator()(auto x) const { return separated ? chance_of_high(x) : 0; }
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

/// One round of EM, from the sums of the `moments` of so many values. Returns the mean
/// log-likelihood.
CANDOR_NOINLINE inline double fit_gaussians(const std::array<double, 7>& sums, double count,
                                            double added_variance, MixtureFit& fit) {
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

/// Running sums are in whole multiples of its inverse, and so the same in any order.
inline constexpr double fixed_point_one = 0x1p31;

/// A split of sorted values in two: the least of the upper group, and the squared error it saves.
struct Cut {
  double value = infinity;
  /// Negative where there is no split.
  double gain = -1;

  /// The better one.
  constexpr Cut operator()(Cut a, Cut b) const {
    return a.gain > b.gain || (a.gain == b.gain && a.value < b.value) ? a : b;
  }
};

/// `sums` has the running sum before each value, and after the last.
template <class E>
Cut best_cut(const E& executor, VectorView<const double, SpaceOf<E>> sorted, const Index* sums) {
  const Index size = sorted.size();
  const auto cut_before = [=] CANDOR_KERNEL(Index i) {
    if (i == 0 || sorted[i] == sorted[i - 1]) return Cut{sorted[i], -1};
    const auto lower = static_cast<double>(sums[i] - sums[0]);
    const auto total = static_cast<double>(sums[size] - sums[0]);
    const auto left = static_cast<double>(i);
    const auto count = static_cast<double>(size);
    const double gap = lower - left * total / count;
    return Cut{sorted[i], gap * gap / (left * (count - left))};
  };
  return executor.reduce(size, 1, Cut{}, Cut{}, cut_before);
}

/// All peaks lie between the means, so there are two if the density falls and then rises there.
template <class E>
bool has_two_peaks(const E& executor, const MixtureFit& fit) {
  constexpr double rounding = 1e-12;
  std::array<double, 513> ridge{};
  for (double step = 0; double& x : ridge)
    x = std::lerp(fit.low.mean, fit.high.mean, step++ / (ridge.size() - 1));
  const auto memory = staged(executor, ridge);
  const VectorView<double, SpaceOf<E>> points{memory.data(), std::ssize(ridge)};
  transform(executor, LogDensity{fit}, points, points);
  executor.copy(input_vector(points), VectorView{ridge});
  bool fallen = false;
  for (std::size_t i = 1; i < ridge.size(); ++i) {
    if (fallen && ridge[i] > ridge[i - 1] + rounding) return true;
    fallen = fallen || ridge[i] < ridge[i - 1] - rounding;
  }
  return false;
}

/// The values lie in [0, 1], and `sums` are as for `best_cut`.
template <class E>
MixtureFit fit_two_gaussians(const E& executor, VectorView<const double, SpaceOf<E>> sorted,
                             const Index* sums, const LossMixtureOptions& options) {
  MixtureFit fit;
  if (sorted.empty()) return fit;
  const auto round = [&](const auto& of_value) {
    return fit_gaussians(executor.sum_entries(sorted.size(), of_value, sorted.data()),
                         static_cast<double>(sorted.size()), options.added_variance, fit);
  };
  const Cut cut = best_cut(executor, sorted, sums);
  round(MomentsByCut{cut.value});
  const bool all_equal = cut.gain < 0;
  for (double last = -infinity; !all_equal && fit.rounds < options.max_rounds;) {
    const double likelihood = round(MomentsByDensity{fit});
    ++fit.rounds;
    if (likelihood - std::exchange(last, likelihood) < options.tolerance) break;
  }
  const bool too_few = options.per_class && sorted.size() < options.min_class_rows;
  fit.separated = !all_equal && !too_few && has_two_peaks(executor, fit);
  return fit;
}

}  // namespace candor::detail
