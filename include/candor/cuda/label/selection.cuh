#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "candor/cuda/label/votes.cuh"
#include "candor/label/selection.hpp"

// The steps of label/selection.hpp. Only a number per class passes through the host.
namespace candor::detail {

struct ClassClaim {
  Claim claim;
  std::int32_t label;

  constexpr bool operator<(const ClassClaim& other) const {
    return label != other.label ? label < other.label : claim.outranks(other.claim);
  }
};

template <class E>
std::vector<Index> quotas_on_device(const E& executor, PosteriorView posterior, AugmentedSets sets,
                                    Index classes, SelectionOptions options) {
  const auto memory = scratch_for<unsigned>(executor, classes);
  unsigned* counts = memory.data();
  executor.context().clear(counts, classes);
  executor.for_each(posterior.votes.rows(), [=] __device__(Index i) {
    const std::int32_t top = posterior.top(i);
    if (sets.share(i, top) > 0) atomicAdd(counts + top, 1U);
  });
  const std::vector<unsigned> on_host = to_host(executor, memory.vector());
  return quotas_of({on_host.begin(), on_host.end()}, options);
}

/// Writes each row's class, or `Selection::unselected`. `members` counts the given sets'
/// candidates.
template <class E>
void select_on_device(const E& executor, PosteriorView posterior, AugmentedSets sets, Index members,
                      const std::vector<Index>& class_quotas, Index* labels) {
  const Index rows = posterior.votes.rows();
  DeviceVector<ClassClaim> claim_memory{members + rows};
  ClassClaim* claims = claim_memory.data();
  executor.for_each(rows, [=] __device__(Index i) {
    ClassClaim* next = claims + sets.sets.offsets[i] + i;
    const auto set = sets.sets[i];
    for (Index n = 0; n < set.size(); ++n) *next++ = {{posterior(i, set[n]), i}, set[n]};
    *next = {{posterior(i, sets.extra_of(i)), i}, sets.extra_of(i)};
  });
  sort_items(executor.context(), claims, members + rows);

  // A class takes the rows down to its last claim.
  const DeviceVector<Index> quota_memory = to_device(executor, class_quotas);
  const Index* quotas = quota_memory.data();
  const auto last_memory = scratch_for<Claim>(executor, quota_memory.size());
  Claim* last_claims = last_memory.data();
  executor.for_each(quota_memory.size(), [=] __device__(Index j) {
    const Claim unbeatable{infinity, -1};
    const auto start = [&](Index label) {
      return claims +
             partition_point(members + rows, [&](Index n) { return claims[n].label < label; });
    };
    const Index taken = std::min(quotas[j], start(j + 1) - start(j));
    last_claims[j] = taken > 0 ? start(j)[taken - 1].claim : unbeatable;
  });
  executor.for_each(rows, [=] __device__(Index i) {
    double best = -1;
    labels[i] = Selection::unselected;
    for (std::int32_t j = sets.after(i, -1); j != no_class; j = sets.after(i, j)) {
      const Claim claim{posterior(i, j), i};
      if (last_claims[j].outranks(claim) || claim.posterior <= best) continue;
      best = claim.posterior;
      labels[i] = j;
    }
  });
  executor.synchronize();
}

/// As `sample_selected`. Returns how many rows are selected.
template <class E>
Index sample_on_device(const E& executor, const Index* labels, SamplingOptions options,
                       VectorView<Index> ids) {
  const Index rows = ids.size();
  const auto order_memory = scratch_for<Index>(executor, rows);
  const auto count = scratch_for<Index>(executor, 1);
  Index* order = order_memory.data();
  const auto list = [=] __device__(Index i) {
    const bool chosen = labels[i] != Selection::unselected;
    order[i] = chosen ? i : rows;
    return Index{chosen ? 1 : 0};
  };
  reduce_indices(executor.context(), rows, Index{0}, list, Add{}, WriteTo<Index>{count.data()});
  const Index selected = downloaded(executor, count.data());
  if (selected == 0) {
    upload(executor, ids.data(), shuffled_ids(rows, options).data(), rows);
    return 0;
  }
  sort_items(executor.context(), order, rows);
  const Random random = random_for(options);
  executor.for_each(rows,
                    [=] __device__(Index i) { ids[i] = order[random.after(i).below(selected)]; });
  return selected;
}

}  // namespace candor::detail
