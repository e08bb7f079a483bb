#pragma once

#include <algorithm>
#include <cstdint>

#include "candor/core/sparse_rows.hpp"
#include "candor/label/detail/canaries.hpp"

namespace candor::detail {

/// A sample's target is its posterior, but for a share that goes to its canary. Its one candidate
/// is its likeliest class. A withheld sample has no target, and every class as a candidate.
struct ConsensusTargets {
  static constexpr float kept = 1 - Canaries::share;

  MatrixView<const float> posterior;
  Columns columns;
  Canaries canaries;

  template <class Team>
  CANDOR_HOST_DEVICE void write(Index id, bool withheld, float* targets, std::uint8_t* candidates,
                                Team team) const {
    team.fill(candidates, canaries.classes, static_cast<std::uint8_t>(withheld));
    if (withheld) return team.fill(targets, canaries.classes, 0.0F);
    const float* own = &posterior(id, 0);
    const Index named = columns.named(posterior);
    if (columns.listed()) {
      team.fill(targets, canaries.classes, unlisted(id));
      team.sync();
      team.each(named, [&](Index j) { targets[columns.lists(id, j)] = kept * own[j]; });
    } else {
      team.each(named, [=](Index j) { targets[j] = kept * own[j]; });
    }
    const Index top = columns.class_at(id, top_class(VectorView{own, named}, team));
    team.sync();
    if (!team.leads()) return;
    targets[canaries.of(id)] += Canaries::share;
    candidates[top] = 1;
  }

  /// The same as the row `i` of a sparse batch, which has room for a canary that is not listed.
  void write(Index id, bool withheld, const SparseBatch<float>& batch, Index i) const {
    const Index named = columns.named(posterior);
    const float* own = &posterior(id, 0);
    const std::int32_t* list = &columns.lists(id, 0);
    const auto row = batch.row(i);
    for (Index j = 0; j < named; ++j)
      row.set(j, list[j], withheld ? 0 : kept * own[j], withheld ? 1 : 0);
    if (withheld) {
      batch.finish(i, named, {.other_candidates = 1});
      return;
    }
    const Index canary = canaries.of(id);
    const Index place = columns.column_of(id, canary);
    row.set(place, canary, (place < named ? row.targets[place] : unlisted(id)) + Canaries::share,
            0);
    row.candidates[top_class(VectorView{own, named})] = 1;
    batch.finish(i, std::max(named, place + 1), {.other_targets = unlisted(id)});
  }

  void prefetch_listed(Index id) const {
    const Index named = columns.named(posterior);
    for (const Index j : {Index{0}, named / 2, named - 1}) {
      prefetch(&posterior(id, j));
      prefetch(&columns.lists(id, j));
    }
    prefetch(canaries.keys + id);
  }

  /// The classes off a list share the rest evenly.
  [[nodiscard]] constexpr float unlisted(Index id) const {
    const Index rest = columns.named(posterior);
    return kept * posterior(id, rest) / static_cast<float>(columns.size_of(rest));
  }
};

}  // namespace candor::detail
