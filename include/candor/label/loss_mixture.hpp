#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/label/detail/two_gaussians.hpp"

// A network fits right labels before wrong ones, so their losses form two groups.
namespace candor {

/// What `fit_loss_mixture` finds.
template <class Space>
struct BasicLossMixture {
  /// For each row, the posterior of the higher Gaussian. Two Gaussians may split clean data too, so
  /// this alone is no evidence that a label is wrong.
  VectorIn<Space, double> chance_wrong;
  /// One fit, or one per class.
  std::vector<MixtureFit> fits;
  /// If labels were passed: the classes that have rows, and a `chance_wrong` above a half in every
  /// one of them.
  std::vector<Index> lost_classes;

  friend bool operator==(const BasicLossMixture&, const BasicLossMixture&) = default;

  /// @cond
  static auto state(auto& self) {
    return std::tie(self.chance_wrong, self.fits, self.lost_classes);
  }
  /// @endcond
};

/// A mixture on the host.
using LossMixture = BasicLossMixture<Host>;

namespace detail {

inline void check_mixture_options(std::string_view where, const LossMixtureOptions& options) {
  checked(where, "min_class_rows", options.min_class_rows, non_negative);
  checked(where, "max_rounds", options.max_rounds, positive);
  checked(where, "tolerance", options.tolerance, non_negative);
  checked(where, "added_variance", options.added_variance, {'[', 1e-12, infinity, ')'});
}

inline std::vector<Index> lost_classes(VectorView<const double> chance_wrong,
                                       VectorView<const std::int32_t> labels, Index classes) {
  std::vector<double> least_chance(static_cast<std::size_t>(classes), infinity);
  for (Index i = 0; i < chance_wrong.size(); ++i) {
    double& least = VectorView{least_chance}[labels[i]];
    least = std::min(least, chance_wrong[i]);
  }
  std::vector<Index> lost;
  for (Index j = 0; j < classes; ++j) {
    const double least = VectorView{least_chance}[j];
    if (least > 0.5 && least <= 1) lost.push_back(j);
  }
  return lost;
}

struct LossRange {
  double least = infinity;
  double most = -infinity;

  /// `loss` on this scale. Halves have a range that cannot overflow.
  [[nodiscard]] constexpr double scaled(double loss) const {
    return most / 2 > least / 2 ? (std::min(loss, most) / 2 - least / 2) / (most / 2 - least / 2)
                                : 0;
  }

  /// Both together.
  constexpr LossRange operator()(LossRange a, LossRange b) const {
    return {std::min(a.least, b.least), std::max(a.most, b.most)};
  }
};

/// The mixture but for its lost classes. The fits of all classes share one scale, so that a tight
/// one is not blown up until its noise looks like two peaks. A masked label has an infinite loss,
/// which counts as the largest finite one.
template <class E, class T, class Space = SpaceOf<E>>
BasicLossMixture<Space> fit_mixture(const E& executor, VectorView<const T, Space> losses,
                                    const std::int32_t* labels, Index classes,
                                    LossMixtureOptions options) {
  const Index count = losses.size();
  const LossRange range =
      executor.reduce(count, 1, LossRange{}, LossRange{}, [=] CANDOR_KERNEL(Index i) {
        const auto loss = static_cast<double>(losses[i]);
        return loss < infinity ? LossRange{loss, loss} : LossRange{};
      });
  auto item_memory = sort_items_for(executor, count);
  const auto items = entries_of(item_memory);
  executor.for_each(count, [=] CANDOR_KERNEL(Index i) {
    items[i] = SortItem::of(options.per_class ? labels[i] : 0,
                            rising_key(range.scaled(static_cast<double>(losses[i]))), i);
  });
  auto starts = vector_for<Index>(executor, (options.per_class ? classes : 1) + 1);
  executor.sort(items, starts);

  auto value_memory = vector_for<double>(executor, count);
  const auto values = entries_of(value_memory);
  const auto sums = offsets_of(executor, count, [=] CANDOR_KERNEL(Index n) {
    values[n] = number_of(items[n].key);
    return static_cast<Index>(values[n] * fixed_point_one);
  });
  BasicLossMixture<Space> mixture{vector_for<double>(executor, count), {}, {}};
  const std::vector<Index> edges = in_space<Host>(executor, std::move(starts));
  for (std::size_t g = 0; g + 1 < edges.size(); ++g) {
    const auto group = values.slice(edges[g], edges[g + 1] - edges[g]);
    mixture.fits.push_back(
        fit_two_gaussians(executor, input_vector(group), sums.data() + edges[g], options));
    transform(executor, ChanceOfHigh{mixture.fits.back()}, group, group);
  }
  double* chance_wrong = mixture.chance_wrong.data();
  executor.for_each(count, [=] CANDOR_KERNEL(Index n) { chance_wrong[items[n].row] = values[n]; });
  return mixture;
}

/// Every rank fits all ranks' losses, and keeps its own rows. `labels` may be empty.
template <class E, class T>
LossMixture fit_own_losses(const E& executor, VectorView<const T> losses,
                           std::vector<std::int32_t> labels, Index classes,
                           LossMixtureOptions options) {
  constexpr std::string_view where = "fit_loss_mixture";
  check_mixture_options(where, options);
  check_space<E>(losses);
  check_size(where, "losses", losses, losses.size());
  check_values(where, "losses", losses, finite);
  std::vector<ComputeType<std::conditional_t<std::is_integral_v<T>, double, T>>> all;
  resize(all, losses.size());
  each_entry(losses, [&](Index i, T loss) {
    VectorView{all}[i] = static_cast<Element<decltype(all)>>(loss);
  });
  all = executor.join_over_ranks(std::move(all));
  labels = executor.join_over_ranks(std::move(labels));
  LossMixture mixture =
      fit_mixture(executor.local(), input_vector(all), labels.data(), classes, options);
  if (!labels.empty()) mixture.lost_classes = lost_classes(mixture.chance_wrong, labels, classes);
  if constexpr (E::spans_ranks) {
    const auto own = mixture.chance_wrong.begin() +
                     executor.with_own_rows(losses.size()).own_rows(std::ssize(all)).first;
    mixture.chance_wrong = std::vector(own, own + losses.size());
  }
  return mixture;
}

}  // namespace detail

/// Estimates from each row's loss the chance that its label is wrong. A network fits right labels
/// before wrong ones, so it fits two Gaussians to the losses by EM, and takes the higher one for
/// the wrong labels. If the fit has only one peak, all chances are 0. Throws `InvalidArgument` for
/// a loss that is not finite, and for `per_class`, which needs the labels.
/// @code
/// candor::evaluate(candor::par, candor::CrossEntropy{}, logits, labels, candor::no_gradient,
///                  {.row_values = losses});
/// const std::vector<double> chance = candor::fit_loss_mixture(candor::par, losses).chance_wrong;
/// @endcode
template <Executor E, VectorLike Losses>
LossMixture fit_loss_mixture(const E& executor, const Losses& losses,
                             LossMixtureOptions options = {}) {
  return executor.together([&] {
    if (options.per_class) {
      detail::fail("fit_loss_mixture", "per_class needs the labels and the number of classes");
    }
    return detail::fit_own_losses(executor, detail::input_vector(losses), {}, 1, options);
  });
}

/// The same with the rows' given labels, for `per_class` and `lost_classes`.
template <Executor E, VectorLike Losses, VectorLike S>
LossMixture fit_loss_mixture(const E& executor, const Losses& losses, const S& labels,
                             Index classes, LossMixtureOptions options = {}) {
  constexpr std::string_view where = "fit_loss_mixture";
  const auto values = detail::input_vector(losses);
  const auto given = detail::input_vector(labels);
  return executor.together([&] {
    detail::check_size(where, "labels", given, values.size());
    detail::check_indices(where, "labels", given, detail::checked_classes(where, classes));
    return detail::fit_own_losses(executor, values, detail::class_numbers(given), classes, options);
  });
}

}  // namespace candor
