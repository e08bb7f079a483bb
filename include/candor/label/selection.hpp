#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/random.hpp"
#include "candor/core/ranks.hpp"
#include "candor/core/weighted_sets.hpp"

namespace candor {

/// How many rows a class may select. Its *count* is the number of rows whose top posterior class it
/// is, and whose candidate it is.
enum class Quota : std::uint8_t {
  quantile,   ///< The same for all classes: the delta-quantile of the counts that are not 0.
  own_count,  ///< Its own count, for imbalanced classes.
};

/// For `select_rows` and `class_quotas`.
struct SelectionOptions {
  Quota quota = Quota::quantile;
  /// delta, in [0, 1]. The paper uses 0.25, and 0.75 for crowd labels.
  double delta = 0.25;
};

/// The rows that `select_rows` has chosen to train on.
struct Selection {
  static constexpr Index unselected = -1;

  /// For each row, its class or `unselected`.
  std::vector<Index> labels;
  /// For each class. All are 0 if no row's top class is a candidate, and nothing is then selected.
  std::vector<Index> quotas;
  /// How many rows have a class.
  Index selected = 0;

  friend bool operator==(const Selection&, const Selection&) = default;
};

namespace detail {

/// Returns the sample that the posterior's first row belongs to.
template <class E>
Index check_same_table(const E& executor, std::string_view where, const WeightedSets& posterior,
                       const CandidateSets& sets) {
  const auto [first, count] = own_rows(executor, sets.samples());
  if (posterior.samples() != count || posterior.classes() != sets.classes()) {
    fail(where, "the posterior is ", posterior.samples(), " x ", posterior.classes(),
         ", but the candidates are ", count, " x ", sets.classes());
  }
  return first;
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

inline std::vector<Index> quotas_of(std::vector<Index> counts, SelectionOptions options) {
  if (options.quota == Quota::quantile) {
    counts.assign(counts.size(), quantile_of_counts(counts, options.delta));
  }
  return counts;
}

/// A class's claim on a row that has it as a candidate.
struct Claim {
  double posterior;
  Index row;

  [[nodiscard]] constexpr bool outranks(Claim other) const {
    return posterior != other.posterior ? posterior > other.posterior : row < other.row;
  }
};

}  // namespace detail

/// The quota of each class.
template <Executor E>
std::vector<Index> class_quotas(const E& executor, const WeightedSets& posterior,
                                const CandidateSets& candidates, SelectionOptions options = {}) {
  std::vector<Index> counts(static_cast<std::size_t>(candidates.classes()));
  detail::together(executor, [&] {
    detail::checked("class_quotas", "delta", options.delta, detail::unit_interval);
    const Index first = detail::check_same_table(executor, "class_quotas", posterior, candidates);
    for (Index i = 0; i < posterior.samples(); ++i) {
      const Index top = posterior.top(i);
      if (candidates.contains(first + i, top)) ++VectorView{counts}[top];
    }
  });
  detail::sum_over_ranks(executor, counts);
  return detail::quotas_of(std::move(counts), options);
}

/// Each class takes, up to its quota, the rows that have it as a candidate: the highest posterior
/// first, then the lowest row. A row taken twice keeps the likelier class, then the lower one.
template <Executor E>
Selection select_rows(const E& executor, const WeightedSets& posterior,
                      const CandidateSets& candidates, SelectionOptions options = {}) {
  using detail::Claim;
  const auto rows = static_cast<std::size_t>(posterior.samples());
  Selection selection{std::vector(rows, Selection::unselected),
                      class_quotas(executor, posterior, candidates, options)};

  std::vector<std::vector<Claim>> claims(selection.quotas.size());
  const Index first = detail::own_rows(executor, candidates.samples()).first;
  for (Index i = 0; i < posterior.samples(); ++i) {
    for (const Index j : candidates[first + i])
      VectorView{claims}[j].push_back({posterior(i, j), i});
  }
  std::vector<Index> quotas = selection.quotas;
  if constexpr (detail::AcrossRanks<E>) quotas = executor.own_quotas(claims, quotas);
  const auto keep_best = [&](Index j) {
    std::vector<Claim>& own = VectorView{claims}[j];
    const auto end = own.begin() + std::min(VectorView{quotas}[j], std::ssize(own));
    std::nth_element(own.begin(), end, own.end(), [](Claim a, Claim b) { return a.outranks(b); });
    own.erase(end, own.end());
  };
  executor.for_each(candidates.classes(), keep_best,
                    4 * candidates.offset(candidates.samples()) / candidates.classes());

  for (Index j = 0; j < candidates.classes(); ++j) {
    for (const Claim claim : VectorView{claims}[j]) {
      Index& label = VectorView{selection.labels}[claim.row];
      selection.selected += label == Selection::unselected ? 1 : 0;
      if (label == Selection::unselected || claim.posterior > posterior(claim.row, label)) {
        label = j;
      }
    }
  }
  selection.labels = detail::join_over_ranks(executor, std::move(selection.labels));
  detail::sum_over_ranks(executor, VectorView{&selection.selected, 1});
  return selection;
}

/// For `sample_selected`.
struct SamplingOptions {
  std::uint64_t seed = 0;
  /// Another step, such as the epoch, gives other draws.
  Index step = 0;
};

namespace detail {

constexpr Random random_for(SamplingOptions options) {
  return random_for(Stream::selected_rows, options.seed, 0, options.step);
}

inline std::vector<Index> shuffled_ids(Index samples, SamplingOptions options) {
  std::vector<Index> ids(static_cast<std::size_t>(samples));
  std::iota(ids.begin(), ids.end(), 0);
  random_for(options).shuffle(ids);
  return ids;
}

}  // namespace detail

/// An epoch's ids: as many as there are rows, drawn with replacement from the selected ones. If
/// none is selected, it is every row once, shuffled.
template <Executor E>
std::vector<Index> sample_selected(const E& /*executor*/, const Selection& selection,
                                   SamplingOptions options = {}) {
  std::vector<Index> selected;
  for (Index i = 0; i < std::ssize(selection.labels); ++i) {
    if (VectorView{selection.labels}[i] != Selection::unselected) selected.push_back(i);
  }
  if (selected.empty()) return detail::shuffled_ids(std::ssize(selection.labels), options);
  std::vector<Index> ids(selection.labels.size());
  Random random = detail::random_for(options);
  for (Index& id : ids) id = VectorView{selected}[random.below(std::ssize(selected))];
  return ids;
}

}  // namespace candor
