#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/estimation/detail/tables.hpp"
#include "candor/estimation/label_shares.hpp"

// Making shortlists.
namespace candor::detail {

/// How many classes a list has beside a row's labels. Training needs more than an audit does, since
/// a network may find another order.
inline constexpr Index classes_to_audit = 14;
inline constexpr Index classes_to_train = 30;

/// The length of the labels' lists, or 0 for dense tables. They have as many classes as are `asked`
/// for or, if the classes are many, the `usual` number, unless that would save little.
template <class Space>
Index list_length(const BasicLabelShares<Space>& given, Index usual,
                  std::optional<Index> asked = {}) {
  const Index classes = given.classes();
  if (!asked && !are_many_classes(given.samples(), classes)) return 0;
  const Index length =
      std::min(asked.value_or(usual), classes) + std::max<Index>(given.largest_set(), 1);
  return 2 * length < classes && classes > Shortlists<Space>::rival_count ? length : 0;
}

inline void check_kept_classes(std::string_view where, std::optional<Index> kept) {
  if (kept) checked(where, "kept_classes", *kept, {'[', 2, infinity, ')'});
}

/// What is wrong with lists that the library has not just made, if anything.
inline const char* problem_with(const Matrix<std::int32_t>& lists, const LabelShares& given) {
  if (lists.columns() == 0) return nullptr;
  if (lists.rows() != given.samples() || lists.columns() + 1 >= given.classes() ||
      given.classes() <= Shortlists<Host>::rival_count)
    return "have a shape that does not suit the labels";
  std::vector<Index> last_row(static_cast<std::size_t>(given.classes()), -1);
  for (Index i = 0; i < lists.rows(); ++i) {
    for (Index j = 0; j < lists.columns(); ++j) {
      if (!is_index(lists(i, j), given.classes()) ||
          std::exchange(VectorView{last_row}[lists(i, j)], i) == i)
        return "have an entry that is no class, or the same class twice";
    }
    const auto is_listed = [&](Index k) { return VectorView{last_row}[k] == i; };
    if (given.is_labelled(i) && !std::ranges::all_of(given.support()[i], is_listed))
      return "lack a row's label";
  }
  return nullptr;
}

inline void check_lists(std::string_view where, const Matrix<std::int32_t>& lists,
                        const LabelShares& given) {
  if (const char* problem = problem_with(lists, given)) fail(where, "the shortlists ", problem);
}

// These kernels are no lambdas, so that a `PlainLoop` can run them.

struct LabelCountKernel {
  SetsView given;
  VectorView<const std::uint8_t> labelled;
  Index* counts;

  CANDOR_HOST_DEVICE void operator()(Index i) const {
    counts[i] = i < labelled.size() && labelled[i] != 0 ? given[i].size() : 0;
  }
};

/// Finds the rivals of a task's labels, and where their rows' classes stand among those.
struct RivalKernel {
  static constexpr Index count = Shortlists<Host>::rival_count;

  SetsView given;
  bool has_sets;
  EntriesByLabel by_label;
  MatrixView<const std::int32_t> lists;
  MatrixView<const float> probabilities;
  const Index* starts;
  /// A row for each task.
  MatrixView<float> scratch;
  MatrixView<std::int32_t> rivals;
  MatrixView<std::uint8_t> places;

  template <class Team>
  CANDOR_HOST_DEVICE void operator()(Index task, Team team) const {
    const VectorView<float> of_class = scratch.row(task).slice(count, rivals.rows());
    for (Index k = task; k < rivals.rows(); k += scratch.rows()) {
      write_masses(k, of_class, team);
      TopEntries<float, std::int32_t>{&scratch(task, 0), &rivals(k, 0), count}.choose(
          VectorView<const float>{of_class}, k, team);
      team.sync();
      write_places(k, of_class, team);
    }
  }

  template <class Team>
  CANDOR_HOST_DEVICE void write_masses(Index k, VectorView<float> masses, Team team) const {
    const auto entries = by_label.of(k);
    team.fill(masses.data(), masses.size(), 0.0F);
    team.sync();
    for (Index n = 0; n < entries.size(); ++n) {
      // A label's rows lie far apart.
      const Index soon = entries[std::min(n + 8, entries.size() - 1)].row;
      prefetch(&lists(soon, 0));
      prefetch(&probabilities(soon, 0));
      prefetch(starts + soon);
      const Index i = entries[n].row;
      const auto share = static_cast<float>(entries[n].share);
      each_entry(
          lists.row(i), [&](Index j, Index truth) { masses[truth] += share * probabilities(i, j); },
          team);
      team.sync();
    }
  }

  template <class Team>
  CANDOR_HOST_DEVICE void write_places(Index k, VectorView<float> place_of, Team team) const {
    team.each(place_of.size(), [&](Index j) {
      place_of.data()[j] = static_cast<float>(count + (j & (Shortlists<Host>::spare_places - 1)));
    });
    team.sync();
    team.each(count, [&](Index place) { place_of[rivals(k, place)] = static_cast<float>(place); });
    team.sync();
    const auto entries = by_label.of(k);
    for (Index n = 0; n < entries.size(); ++n) {
      const Index i = entries[n].row;
      std::uint8_t* own =
          &places(starts[i] + (has_sets ? given.find(i, k) - given.offsets[i] : 0), 0);
      each_entry(
          lists.row(i),
          [&](Index j, Index truth) { own[j] = static_cast<std::uint8_t>(place_of[truth]); }, team);
    }
    team.sync();
  }
};

/// Gives the labels these lists, and finds their rivals by a table of `probabilities` for them.
template <class E>
void use_lists(const E& executor, SharesOn<E>& given, Matrix<std::int32_t, SpaceOf<E>> classes,
               TableView<E> probabilities) {
  Shortlists<SpaceOf<E>>& result = given.shortlists();
  result.classes = std::move(classes);
  resize(result.starts, given.samples() + 1);
  executor.for_each(given.samples() + 1, LabelCountKernel{given.view(),
                                                          {given.labelled_flags(), given.samples()},
                                                          result.starts.data()});
  executor.scan(entries_of(result.starts));
  result.places.resize(given.by_label().entries.size(), result.classes.columns());
  Matrix<std::int32_t, SpaceOf<E>> rivals(given.classes(), RivalKernel::count);
  Table<E> scratch(std::min({given.classes(), executor.concurrency(), Index{256}}),
                   given.classes() + RivalKernel::count);
  executor.for_each_team(
      scratch.rows(), heavy_task,
      RivalKernel{given.view(), given.has_sets(), given.by_label(), local(result.classes),
                  local(probabilities), result.starts.data(), local(scratch), local(rivals),
                  local(result.places)});
  result.rivals = in_space<Host>(executor, std::move(rivals));

  result.listings.assign(static_cast<std::size_t>(given.classes()), 0);
  const Matrix<std::int32_t>& lists = in_space<Host>(executor, result.classes);
  each_entry(entries_of(lists),
             [counts = result.listings.data()](Index /*n*/, Index k) { ++counts[k]; });
}

template <class T>
struct ShortlistKernel {
  MatrixView<const T> dense;
  SetsView given;
  const std::uint8_t* labelled;
  MatrixView<std::int32_t> lists;
  MatrixView<float> table;

  template <class Team>
  CANDOR_HOST_DEVICE void operator()(Index i, Team team) const {
    const auto labels = labelled[i] != 0 ? given[i] : VectorView<const std::int32_t>{};
    shortlist_row(dense.row(i), labels, lists.row(i), &table(i, 0), team);
  }
};

/// How much of the rests a class has, by a sample of the rows. A user's probabilities may give the
/// classes other sizes than the labels do.
template <class T>
struct RestShareKernel {
  MatrixView<const T> dense;
  /// A listed class counts as the likeliest of the rest would.
  VectorView<const float> least_listed;
  double* sums;

  CANDOR_HOST_DEVICE void operator()(Index k) const {
    double sum = 0;
    for (Index i = 0, step = dense.rows() / 1000 + 1; i < dense.rows(); i += step)
      sum += std::min(static_cast<float>(dense(i, k)), least_listed[i]);
    sums[k] = sum;
  }
};

/// Gives the labels lists of this length from N x K probabilities, and returns those for the lists.
template <class E, class T>
Table<E> shortlist(const E& executor, SharesOn<E>& given, MatrixView<const T, SpaceOf<E>> dense,
                   Index length) {
  Matrix<std::int32_t, SpaceOf<E>> lists(dense.rows(), length);
  Table<E> table(dense.rows(), length + 1);
  executor.for_each_team(dense.rows(), dense.columns(),
                         ShortlistKernel<T>{local(dense), given.view(), given.labelled_flags(),
                                            local(lists), local(table)});
  use_lists(executor, given, std::move(lists), table);

  auto sums = vector_for<double>(executor, dense.columns());
  executor.for_each(
      dense.columns(),
      RestShareKernel<T>{local(dense), local(table).column(given.columns().ranked), sums.data()},
      1000);
  std::vector<double>& shares = given.shortlists().shares =
      in_space<Host>(executor, std::move(sums));
  const double total = total_of(input_vector(shares), OneThread{});
  const double even = 1 / static_cast<double>(shares.size());
  for (double& share : shares) share = total > 0 ? std::lerp(share / total, even, 0.001) : even;
  return table;
}

}  // namespace candor::detail
