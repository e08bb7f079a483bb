#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/checks.hpp"
#include "candor/core/concepts.hpp"
#include "candor/math/exponential.hpp"
#include "candor/math/transform.hpp"

// A network fits right labels before wrong ones, so their losses form two groups.
namespace candor {

struct LossMixtureOptions {
  /// A pair of Gaussians for each given label, which spares a hard class whose losses are all high.
  bool per_class = false;
  /// Under `per_class`, a label with fewer rows is not separated: any few losses fall into two
  /// groups.
  Index min_class_rows = 20;
  /// At least 1: the most rounds of EM.
  Index max_rounds = 20;
  /// At least 0: EM stops once the mean log-likelihood gains less than this.
  double tolerance = 0.01;
  /// At least 1e-12: added to each variance.
  double added_variance = 5e-4;
};

struct Gaussian {
  double weight = 0;
  double mean = 0;
  double variance = 0;

  friend bool operator==(const Gaussian&, const Gaussian&) = default;
};

/// Two Gaussians, on the losses scaled to [0, 1].
struct MixtureFit {
  Gaussian low;
  Gaussian high;
  /// Whether their density has two peaks. If not, no row is taken for wrong.
  bool separated = false;
  Index rounds = 0;

  friend bool operator==(const MixtureFit&, const MixtureFit&) = default;
};

struct LossMixture {
  /// For each row, the posterior of the higher Gaussian. Two Gaussians may split clean data too, so
  /// this alone is no evidence that a label is wrong.
  std::vector<double> chance_wrong;
  /// One fit, or one per class.
  std::vector<MixtureFit> fits;
  /// Given labels: the classes that have rows, and a chance above a half in each of them.
  std::vector<Index> lost_classes;

  friend bool operator==(const LossMixture&, const LossMixture&) = default;
};

namespace detail {

inline void check_mixture_options(std::string_view where, const LossMixtureOptions& options) {
  checked(where, "min_class_rows", options.min_class_rows, non_negative);
  checked(where, "max_rounds", options.max_rounds, positive);
  checked(where, "tolerance", options.tolerance, non_negative);
  checked(where, "added_variance", options.added_variance, {'[', 1e-12, infinity, ')'});
}

/// The functions of x that a fit defines.
class MixtureDensity {
 public:
  explicit MixtureDensity(const MixtureFit& fit) : low_{fit.low}, high_{fit.high} {}

  [[nodiscard]] auto log_density() const {
    return [low = low_, high = high_](auto x) {
      return max(low(x), high(x)) + log1p_bounded(exp_bounded(-abs(low(x) - high(x))));
    };
  }

  [[nodiscard]] auto chance_of_high() const {
    return [low = low_, high = high_](auto x) { return 1 / (1 + math::exp(low(x) - high(x))); };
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

/// One round of EM. `step(x)` is a value's share in the higher Gaussian and its log-likelihood,
/// whose mean is returned.
template <class E, class Step>
double fit_gaussians(const E& executor, const std::vector<double>& values, Step step,
                     double added_variance, MixtureFit& fit) {
  const auto terms = [step](auto x) {
    const auto [high, likelihood] = step(x);
    const auto low = 1 - high;
    return std::array{low, low * x, low * x * x, high, high * x, high * x * x, likelihood};
  };
  const auto sums = executor.sum_entries(std::ssize(values), terms, values.data());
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

/// The least value of the upper group, in the split that leaves the least squared error.
inline double best_split(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  const auto count = static_cast<double>(values.size());
  double split = values.back();
  double best = 0;
  double below = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    below += values[i - 1];
    const auto left = static_cast<double>(i);
    const double gap = below - left * total / count;
    const double gain = gap * gap / (left * (count - left));
    if (gain > best && values[i] > values[i - 1]) {
      best = gain;
      split = values[i];
    }
  }
  return split;
}

/// All peaks lie between the means, so there are two if the density falls and then rises there.
template <class E>
bool has_two_peaks(const E& executor, const MixtureFit& fit) {
  constexpr std::size_t steps = 512;
  std::array<double, steps + 1> density{};
  for (std::size_t i = 0; i <= steps; ++i) {
    density[i] = std::lerp(fit.low.mean, fit.high.mean, static_cast<double>(i) / steps);
  }
  transform(executor, MixtureDensity{fit}.log_density(), density, density);
  constexpr double rounding = 1e-12;
  const auto falls = [](double a, double b) { return b < a - rounding; };
  const auto rises = [](double a, double b) { return b > a + rounding; };
  return std::adjacent_find(std::adjacent_find(density.begin(), density.end(), falls),
                            density.end(), rises) != density.end();
}

/// Fits values in [0, 1], and writes their chances.
template <class E>
MixtureFit fit_two_gaussians(const E& executor, const std::vector<double>& values,
                             std::vector<double>& chances, const LossMixtureOptions& options) {
  MixtureFit fit;
  chances.resize(values.size());
  if (values.empty()) return fit;
  const double split = best_split(values);
  const auto by_split = [split](auto x) { return std::array{select(x >= split, 1, 0), 0 * x}; };
  fit_gaussians(executor, values, by_split, options.added_variance, fit);
  const bool all_equal = *std::min_element(values.begin(), values.end()) == split;

  for (double last = -infinity; !all_equal && fit.rounds < options.max_rounds;) {
    const MixtureDensity density{fit};
    const auto by_density = [density](auto x) {
      return std::array{density.chance_of_high()(x), density.log_density()(x)};
    };
    const double likelihood =
        fit_gaussians(executor, values, by_density, options.added_variance, fit);
    ++fit.rounds;
    if (likelihood - std::exchange(last, likelihood) < options.tolerance) break;
  }
  const bool too_few = options.per_class && std::ssize(values) < options.min_class_rows;
  fit.separated = !all_equal && !too_few && has_two_peaks(executor, fit);
  if (fit.separated) {
    transform(executor, MixtureDensity{fit}.chance_of_high(), values, chances);
  } else {
    std::fill(chances.begin(), chances.end(), 0.0);
  }
  return fit;
}

/// One fit for each group of rows. All share one scale, so that a tight group is not blown up until
/// its noise looks like two peaks.
template <class E, class T, class GroupOf>
LossMixture fit_groups(const E& executor, VectorView<const T> losses, Index groups,
                       GroupOf group_of, const LossMixtureOptions& options) {
  constexpr std::string_view where = "fit_loss_mixture";
  check_mixture_options(where, options);
  check_space<E>(losses);
  check_size(where, "losses", losses, losses.size());
  check_values(where, "losses", losses, finite);
  // Halves, whose range cannot overflow.
  const auto half = [&](Index i) { return static_cast<double>(losses[i]) / 2; };
  double least = infinity;
  double most = -infinity;
  std::vector<std::vector<Index>> members(static_cast<std::size_t>(groups));
  for (Index i = 0; i < losses.size(); ++i) {
    least = std::min(least, half(i));
    most = std::max(most, half(i));
    VectorView{members}[group_of(i)].push_back(i);
  }
  LossMixture mixture;
  mixture.chance_wrong.resize(static_cast<std::size_t>(losses.size()));
  std::vector<double> values;
  std::vector<double> chances;
  for (const std::vector<Index>& rows : members) {
    values.clear();
    for (const Index i : rows) {
      values.push_back(most > least ? (half(i) - least) / (most - least) : 0);
    }
    mixture.fits.push_back(fit_two_gaussians(executor, values, chances, options));
    for (std::size_t n = 0; n < rows.size(); ++n) {
      VectorView{mixture.chance_wrong}[rows[n]] = chances[n];
    }
  }
  return mixture;
}

}  // namespace detail

/// Fits two Gaussians to the rows' finite losses by EM, from the best split of them in two.
template <Executor E, VectorLike Losses>
LossMixture fit_loss_mixture(const E& executor, const Losses& losses,
                             LossMixtureOptions options = {}) {
  if (options.per_class) {
    detail::fail("fit_loss_mixture", "per_class needs the labels and the number of classes");
  }
  return detail::fit_groups(
      executor, detail::input_vector(losses), 1, [](Index /*row*/) { return 0; }, options);
}

/// The same with the rows' given labels, for `per_class` and `lost_classes`.
template <Executor E, VectorLike Losses, VectorLike S>
LossMixture fit_loss_mixture(const E& executor, const Losses& losses, const S& labels,
                             Index classes, LossMixtureOptions options = {}) {
  constexpr std::string_view where = "fit_loss_mixture";
  const auto values = detail::input_vector(losses);
  const auto given = detail::input_vector(labels);
  detail::check_size(where, "labels", given, values.size());
  detail::check_indices(where, "labels", given, detail::checked_classes(where, classes));
  const auto label = [&](Index row) { return static_cast<Index>(given[row]); };
  LossMixture mixture = detail::fit_groups(
      executor, values, options.per_class ? classes : 1,
      [&](Index row) { return options.per_class ? label(row) : 0; }, options);

  std::vector<double> least_chance(static_cast<std::size_t>(classes), detail::infinity);
  for (Index i = 0; i < values.size(); ++i) {
    double& least = VectorView{least_chance}[label(i)];
    least = std::min(least, VectorView{mixture.chance_wrong}[i]);
  }
  for (Index j = 0; j < classes; ++j) {
    const double least = VectorView{least_chance}[j];
    if (least > 0.5 && least <= 1) mixture.lost_classes.push_back(j);
  }
  return mixture;
}

}  // namespace candor
