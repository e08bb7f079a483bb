#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>

#include "candor/cuda/executor.cuh"
#include "candor/label/detail/two_gaussians.hpp"

namespace candor::detail {

/// One group's values in rising order, for `fit_two_gaussians` in every thread of a block.
struct GroupInBlock {
  using Number = Lanes<OneLane<double>>;

  VectorView<const double> sorted;

  [[nodiscard]] __device__ Index size() const { return sorted.size(); }
  [[nodiscard]] __device__ double least() const { return sorted[0]; }

  template <class Terms>
  [[nodiscard]] __device__ auto sum(const Terms& terms) const {
    constexpr std::size_t count = std::tuple_size_v<decltype(terms(Number{}))>;
    std::array<double, count> sums{};
    for (Index i = thread_in_block(); i < size(); i += block_size()) {
      const auto next = terms(Number{sorted[i]});
      unrolled<count>([&](auto s) { sums[s] += next[s].raw; });
    }
    return fold_block(sums, [](auto a, const auto& b) {
      for (std::size_t s = 0; s < a.size(); ++s) a[s] += b[s];
      return a;
    });
  }

  /// Each thread tries a stretch of the cuts.
  [[nodiscard]] __device__ Cut best_cut() const {
    const Index stretch = divide_up(size(), block_size());
    const Index first = std::min(thread_in_block() * stretch, size());
    const Index end = std::min(first + stretch, size());
    auto* sums = block_values<double>();
    sums[thread_in_block()] = 0;
    for (Index i = first; i < end; ++i) sums[thread_in_block()] += sorted[i];
    __syncthreads();
    double below = 0;
    double total = 0;
    for (int thread = 0; thread < block_size(); ++thread) {
      if (thread == thread_in_block()) below = total;
      total += sums[thread];
    }
    return fold_block(detail::best_cut(sorted, first, end, below, total),
                      [](Cut a, Cut b) { return a.or_later(b); });
  }

  [[nodiscard]] __device__ static bool has_two_peaks(const MixtureFit& fit) {
    __shared__ std::array<double, Ridge::points> ridge;
    const MixtureDensity density{fit};
    for (Index i = thread_in_block(); i < Ridge::points; i += block_size()) {
      VectorView{ridge}[i] = density.log_density(Number{Ridge::point(fit, i)}).raw;
    }
    __syncthreads();
    return Ridge::has_two_peaks(ridge.data());
  }
};

struct GroupedLoss {
  double group;
  double value;

  constexpr bool operator<(const GroupedLoss& other) const {
    return group != other.group ? group < other.group : value < other.value;
  }
};

/// The least and the largest of the finite losses.
struct LossRange {
  double least;
  double most;
};

/// As `fit_loss_mixture`, with a block for each of the `fits`. An infinite loss counts as the
/// largest finite one.
template <class E>
void fit_mixture_on_device(const E& executor, VectorView<const float> losses,
                           const std::int32_t* labels, LossMixtureOptions options,
                           VectorView<MixtureFit> fits, double* chance_wrong) {
  const Index count = losses.size();
  const auto range_memory = scratch_for<LossRange>(executor, 1);
  LossRange* range = range_memory.data();
  const LossRange none{infinity, 0};
  reduce_indices(
      executor.context(), count, none,
      [=] __device__(Index i) {
        const auto loss = static_cast<double>(losses[i]);
        return loss < infinity ? LossRange{loss, loss} : none;
      },
      [] __device__(LossRange a, LossRange b) {
        return LossRange{std::min(a.least, b.least), std::max(a.most, b.most)};
      },
      WriteTo<LossRange>{range});
  const auto grouped = [=] __device__(Index i) {
    const double loss = std::min(static_cast<double>(losses[i]), range->most);
    return GroupedLoss{options.per_class ? labels[i] : 0.0,
                       scaled_loss(loss, range->least, range->most)};
  };

  const auto item_memory = scratch_for<GroupedLoss>(executor, count);
  GroupedLoss* items = item_memory.data();
  executor.for_each(count, [=] __device__(Index i) { items[i] = grouped(i); });
  sort_items(executor.context(), items, count);
  const auto value_memory = scratch_for<double>(executor, count);
  double* sorted = value_memory.data();
  executor.for_each(count, [=] __device__(Index i) { sorted[i] = items[i].value; });
  launch(executor.stream(), {fits.size()}, [=] __device__() {
    const auto start = [&](Index group) {
      return partition_point(count,
                             [&](Index n) { return items[n].group < static_cast<double>(group); });
    };
    const Index first = start(block_in_grid());
    const GroupInBlock group{{sorted + first, start(block_in_grid() + 1) - first}};
    const MixtureFit fit = fit_two_gaussians(group, options);
    if (thread_in_block() == 0) fits[block_in_grid()] = fit;
  });
  executor.for_each(count, [=] __device__(Index i) {
    const GroupedLoss item = grouped(i);
    const MixtureFit& fit = fits[static_cast<Index>(item.group)];
    chance_wrong[i] = fit.separated
                          ? MixtureDensity{fit}.chance_of_high(GroupInBlock::Number{item.value}).raw
                          : 0;
  });
}

}  // namespace candor::detail
