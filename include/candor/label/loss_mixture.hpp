#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/ranks.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/label/detail/two_gaussians.hpp"
#include "candor/math/transform.hpp"

// A network fits right labels before wrong ones, so their losses form two groups.
namespace candor {

/// What `fit_loss_mixture` finds.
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

/// One group's values, for `fit_two_gaussians`.
template <class E>
struct GroupOnHost {
  const E& executor;
  const std::vector<double>& values;

  [[nodiscard]] Index size() const { return std::ssize(values); }
  [[nodiscard]] double least() const { return *std::min_element(values.begin(), values.end()); }

  template <class Terms>
  [[nodiscard]] auto sum(const Terms& terms) const {
    return executor.sum_entries(size(), terms, values.data());
  }

  [[nodiscard]] Cut best_cut() const {
    std::vector<double> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    return detail::best_cut(sorted, 0, size(), 0,
                            std::accumulate(sorted.begin(), sorted.end(), 0.0));
  }

  [[nodiscard]] bool has_two_peaks(const MixtureFit& fit) const {
    std::array<double, Ridge::points> ridge{};
    for (Index i = 0; i < Ridge::points; ++i) VectorView{ridge}[i] = Ridge::point(fit, i);
    transform(executor, LogDensity{fit}, ridge, ridge);
    return Ridge::has_two_peaks(ridge.data());
  }
};

template <class E>
auto group_of(const E& executor, const std::vector<double>& values) {
  if constexpr (AcrossRanks<E>) {
    return executor.group_of(values);
  } else {
    return GroupOnHost<E>{executor, values};
  }
}

template <class T, class E = Host>
std::vector<Index> lost_classes(const std::vector<double>& chance_wrong, VectorView<const T> labels,
                                Index classes, const E& executor = {}) {
  std::vector<double> least_chance(static_cast<std::size_t>(classes), infinity);
  for (Index i = 0; i < labels.size(); ++i) {
    double& least = VectorView{least_chance}[static_cast<Index>(labels[i])];
    least = std::min(least, VectorView{chance_wrong}[i]);
  }
  min_over_ranks(executor, least_chance);
  std::vector<Index> lost;
  for (Index j = 0; j < classes; ++j) {
    const double least = VectorView{least_chance}[j];
    if (least > 0.5 && least <= 1) lost.push_back(j);
  }
  return lost;
}

/// One fit for each group of rows. All share one scale, so that a tight group is not blown up until
/// its noise looks like two peaks.
template <class E, class T, class GroupOf>
LossMixture fit_groups(const E& executor, VectorView<const T> losses, Index groups,
                       GroupOf group_number, const LossMixtureOptions& options) {
  constexpr std::string_view where = "fit_loss_mixture";
  check_mixture_options(where, options);
  check_space<E>(losses);
  check_size(where, "losses", losses, losses.size());
  check_values(where, "losses", losses, finite);
  const auto loss = [&](Index i) { return static_cast<double>(losses[i]); };
  double least = infinity;
  double most = -infinity;
  std::vector<std::vector<Index>> members(static_cast<std::size_t>(groups));
  for (Index i = 0; i < losses.size(); ++i) {
    least = std::min(least, loss(i));
    most = std::max(most, loss(i));
    VectorView{members}[group_number(i)].push_back(i);
  }
  min_over_ranks(executor, VectorView{&least, 1});
  max_over_ranks(executor, VectorView{&most, 1});
  LossMixture mixture;
  mixture.chance_wrong.resize(static_cast<std::size_t>(losses.size()));
  std::vector<double> values;
  for (const std::vector<Index>& rows : members) {
    values.clear();
    for (const Index i : rows) values.push_back(scaled_loss(loss(i), least, most));
    const MixtureFit fit = fit_two_gaussians(group_of(executor, values), options);
    mixture.fits.push_back(fit);
    if (!fit.separated) continue;
    transform(executor, ChanceOfHigh{fit}, values, values);
    for (std::size_t n = 0; n < rows.size(); ++n) {
      VectorView{mixture.chance_wrong}[rows[n]] = values[n];
    }
  }
  return mixture;
}

}  // namespace detail

/// Fits two Gaussians to the rows' finite losses by EM, from the best split of them in two.
template <Executor E, VectorLike Losses>
LossMixture fit_loss_mixture(const E& executor, const Losses& losses,
                             LossMixtureOptions options = {}) {
  return detail::together(executor, [&] {
    if (options.per_class) {
      detail::fail("fit_loss_mixture", "per_class needs the labels and the number of classes");
    }
    return detail::fit_groups(
        executor, detail::input_vector(losses), 1, [](Index /*row*/) { return 0; }, options);
  });
}

/// The same with the rows' given labels, for `per_class` and `lost_classes`.
template <Executor E, VectorLike Losses, VectorLike S>
LossMixture fit_loss_mixture(const E& executor, const Losses& losses, const S& labels,
                             Index classes, LossMixtureOptions options = {}) {
  constexpr std::string_view where = "fit_loss_mixture";
  const auto values = detail::input_vector(losses);
  const auto given = detail::input_vector(labels);
  return detail::together(executor, [&] {
    detail::check_size(where, "labels", given, values.size());
    detail::check_indices(where, "labels", given, detail::checked_classes(where, classes));
    const auto label = [&](Index row) { return static_cast<Index>(given[row]); };
    LossMixture mixture = detail::fit_groups(
        executor, values, options.per_class ? classes : 1,
        [&](Index row) { return options.per_class ? label(row) : 0; }, options);
    mixture.lost_classes = detail::lost_classes(mixture.chance_wrong, given, classes, executor);
    return mixture;
  });
}

}  // namespace candor
