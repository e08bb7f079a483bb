#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/random.hpp"
#include "candor/core/reductions.hpp"
#include "candor/core/weighted_sets.hpp"

namespace candor {

/// How many rows `select_rows` may choose for a class. The *count* of a class is the number of rows
/// that have it both as their likeliest class and as a candidate.
enum class Quota : std::uint8_t {
  quantile,   ///< The same for all classes: the delta-quantile of the counts that are not 0.
  own_count,  ///< Its own count, for imbalanced classes.
};

/// For `select_rows` and `class_quotas`.
struct SelectionOptions {
  Quota quota = Quota::quantile;
  /// In [0, 1]: the quantile for `Quota::quantile`. PALS uses 0.25, and 0.75 for labels from
  /// several annotators.
  double delta = 0.25;
};

/// The rows that `select_rows` has chosen to train on.
template <class Space>
struct BasicSelection {
  /// The label of a row that was not selected.
  static constexpr Index unselected = -1;

  /// For each row, its class or `unselected`.
  VectorIn<Space, Index> labels;
  /// The quota of each class. All are 0 if no row's likeliest class is a candidate, and nothing is
  /// then selected.
  std::vector<Index> quotas;
  /// How many rows have a class.
  Index selected = 0;

  friend bool operator==(const BasicSelection&, const BasicSelection&) = default;
};

/// A selection on the host.
using Selection = BasicSelection<Host>;

namespace detail {

template <class E>
void check_selection(const E& executor, const WeightedSets& posterior, const CandidateSets& sets,
                     SelectionOptions options) {
  constexpr std::string_view where = "class_quotas";
  executor.together([&] {
    checked(where, "delta", options.delta, unit_interval);
    const Index own = executor.own_rows(sets.samples()).count;
    if (posterior.samples() != own || posterior.classes() != sets.classes()) {
      fail(where, "the posterior is ", posterior.samples(), " x ", posterior.classes(),
           ", but the candidates are ", own, " x ", sets.classes());
    }
  });
}

/// The floor of the interpolated quantile of the counts above 0. With the zeros in, a data set with
/// several rare classes would get the quota 0.
inline Index quantile_of_counts(std::vector<Index> counts, double delta) {
  std::erase(counts, 0);
  if (counts.empty()) return 0;
  std::sort(counts.begin(), counts.end());
  const double place = delta * static_cast<double>(counts.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const Index rise = counts[std::min(below + 1, counts.size() - 1)] - counts[below];
  return counts[below] + floor_of_share(place - static_cast<double>(below), rise);
}

template <class E, class Space = SpaceOf<E>>
std::vector<Index> quotas_of(const E& executor, const BasicWeightedSets<Space>& posterior,
                             const BasicCandidateSets<Space>& candidates,
                             SelectionOptions options) {
  const Index first = executor.own_rows(candidates.samples()).first;
  const Index classes = candidates.classes();
  const SetsView shares = posterior.view();
  const SetsView sets = candidates.view();
  auto item_memory = sort_items_for(executor, posterior.samples());
  const auto items = entries_of(item_memory);
  executor.for_each(
      items.size(),
      [=] CANDOR_KERNEL(Index i) {
        const Index top = shares.members[shares.top(i)];
        items[i] = SortItem::of(sets.find(first + i, top) >= 0 ? top : classes, 0, i);
      },
      32);
  auto starts = vector_for<Index>(executor, classes + 2);
  auto none = zeros<Index>(executor, classes + 1);
  executor.local().sort(items, starts, entries_of(none));
  const std::vector<Index> edges = in_space<Host>(executor, std::move(starts));
  std::vector<Index> counts(static_cast<std::size_t>(classes));
  std::transform(edges.begin() + 1, edges.end() - 1, edges.begin(), counts.begin(), std::minus{});
  executor.sum_over_ranks(counts);
  if (options.quota == Quota::quantile)
    counts.assign(counts.size(), quantile_of_counts(counts, options.delta));
  return counts;
}

template <class E, class Space = SpaceOf<E>>
BasicSelection<Space> selection_of(const E& executor, const BasicWeightedSets<Space>& posterior,
                                   const BasicCandidateSets<Space>& candidates,
                                   SelectionOptions options) {
  const std::vector<Index> quotas = quotas_of(executor, posterior, candidates, options);
  const Index rows = posterior.samples();
  const SetsView shares = posterior.view();
  const SetsView sets{candidates.view().offsets + executor.own_rows(candidates.samples()).first,
                      candidates.view().members};
  const VectorView<const Index, Space> offsets{sets.offsets, rows + 1};
  const Index base = entry(executor, offsets, 0);

  // A class has a claim on each row whose candidate it is, and takes its best ones.
  auto claim_memory = sort_items_for(executor, entry(executor, offsets, rows) - base);
  const auto claims = entries_of(claim_memory);
  const Index cost = 16 * divide_up(claims.size(), std::max<Index>(rows, 1));
  executor.for_each(
      rows,
      [=] CANDOR_KERNEL(Index i) {
        for (Index n = offsets[i]; n < offsets[i + 1]; ++n) {
          const Index label = sets.members[n];
          claims[n - base] = SortItem::of(label, ~rising_key(shares.weight(i, label)), n - base);
        }
      },
      cost);
  auto start_memory = vector_for<Index>(executor, candidates.classes() + 1);
  const auto starts = entries_of(start_memory);
  const auto counts = staged(executor, quotas);
  executor.sort(claims, starts, {counts.data(), candidates.classes()});
  auto taken_memory = zeros<std::uint8_t>(executor, claims.size());
  std::uint8_t* taken = taken_memory.data();
  const Index* taken_counts = counts.data();
  executor.for_each_team(candidates.classes(), rows / candidates.classes(),
                         [=] CANDOR_KERNEL(Index j, typename E::Team team) {
                           team.each(taken_counts[j],
                                     [&](Index n) { taken[claims[starts[j] + n].row] = 1; });
                         });

  auto label_memory = vector_for<Index>(executor, rows);
  Index* labels = label_memory.data();
  Index selected = executor.reduce(rows, cost, Index{0}, Add{}, [=] CANDOR_KERNEL(Index i) {
    Index best = Selection::unselected;
    for (Index n = offsets[i]; n < offsets[i + 1]; ++n) {
      if (taken[n - base] == 0) continue;
      if (best < 0 || shares.weight(i, sets.members[n]) > shares.weight(i, best))
        best = sets.members[n];
    }
    labels[i] = best;
    return Index{best < 0 ? 0 : 1};
  });
  executor.sum_over_ranks(VectorView{&selected, 1});
  return {executor.join_over_ranks(std::move(label_memory)), quotas, selected};
}

}  // namespace detail

/// Returns how many rows `select_rows` may choose for each of the K classes: see `Quota`. Throws
/// `InvalidArgument` unless `posterior` and `candidates` have the same samples and classes.
/// @code
/// const candor::WeightedSets posterior{probabilities};
/// const auto quotas = candor::class_quotas(candor::par, posterior, candidates, {.delta = 0.5});
/// @endcode
template <Executor E>
std::vector<Index> class_quotas(const E& executor, const WeightedSets& posterior,
                                const CandidateSets& candidates, SelectionOptions options = {}) {
  detail::check_selection(executor, posterior, candidates, options);
  return detail::quotas_of(executor, posterior, candidates, options);
}

/// Chooses the rows to train on, and a class for each. `posterior` has each sample's class
/// probabilities, as from `label_vote`. Each class takes, up to its quota, the rows that have it as
/// a candidate: the highest posterior first, then the lowest row. A row that is taken twice keeps
/// the likelier class, then the lower one.
/// @code
/// const candor::WeightedSets posterior{probabilities};
/// const candor::Selection chosen = candor::select_rows(candor::par, posterior, candidates);
/// @endcode
template <Executor E>
Selection select_rows(const E& executor, const WeightedSets& posterior,
                      const CandidateSets& candidates, SelectionOptions options = {}) {
  detail::check_selection(executor, posterior, candidates, options);
  return detail::selection_of(executor, posterior, candidates, options);
}

/// For `sample_selected`.
struct SamplingOptions {
  std::uint64_t seed = 0;
  /// Another step, such as the epoch, gives other draws.
  Index step = 0;
};

/// Returns N ids to train on in an epoch, drawn with replacement from the selected rows. If no row
/// is selected, it returns every id once, shuffled.
/// @code
/// const auto chosen = candor::knn_pseudo_labels(candor::par, embeddings, candidates);
/// const auto order = candor::sample_selected(candor::par, chosen, {.step = epoch});
/// @endcode
template <Executor E>
VectorIn<typename E::Space, Index> sample_selected(
    const E& executor, const BasicSelection<typename E::Space>& selection,
    SamplingOptions options = {}) {
  const Index rows = std::ssize(selection.labels);
  const Index* labels = selection.labels.data();
  const Random random =
      detail::random_for(detail::Stream::selected_rows, options.seed, 0, options.step);
  const auto place_memory = detail::offsets_of(executor, rows, [=] CANDOR_KERNEL(Index i) {
    return labels[i] != Selection::unselected ? 1 : 0;
  });
  const auto places = detail::entries_of(place_memory);
  const Index count = detail::entry(executor, places, rows);
  if (count == 0) {
    std::vector<Index> all(static_cast<std::size_t>(rows));
    std::iota(all.begin(), all.end(), 0);
    Random{random}.shuffle(all);
    return detail::in_space<typename E::Space>(executor, std::move(all));
  }
  auto selected_memory = detail::vector_for<Index>(executor, count);
  auto id_memory = detail::vector_for<Index>(executor, rows);
  Index* selected = selected_memory.data();
  Index* ids = id_memory.data();
  executor.for_each(rows, [=] CANDOR_KERNEL(Index i) {
    if (labels[i] != Selection::unselected) selected[places[i]] = i;
  });
  executor.for_each(
      rows, [=] CANDOR_KERNEL(Index i) { ids[i] = selected[random.after(i).below(count)]; });
  return id_memory;
}

}  // namespace candor
