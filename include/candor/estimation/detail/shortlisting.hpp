#pragma once

#include <algorithm>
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

struct Once {
  constexpr double operator()(Index /*j*/) const { return 1; }
};

/// Gives the labels these lists, and finds their rivals by a table of `probabilities` for them.
template <class E>
void use_lists(const E& executor, SharesOn<E>& given, Matrix<std::int32_t, SpaceOf<E>> classes,
               TableView<E> probabilities) {
  constexpr Index count = Shortlists<Host>::rival_count;
  const SetsView sets = given.view();
  const std::uint8_t* labelled = given.labelled_flags();
  Shortlists<SpaceOf<E>>& result = given.shortlists();
  result.classes = std::move(classes);
  result.starts = offsets_of(executor, given.samples(), [=] CANDOR_KERNEL(Index i) {
    return labelled[i] != 0 ? sets[i].size() : 0;
  });
  const auto by_label = given.by_label();
  const auto lists = local(std::as_const(result.classes));
  result.places.resize(by_label.entries.size(), lists.columns());
  const auto places = local(result.places);
  const Index* starts = result.starts.data();
  const bool has_sets = given.has_sets();
  Matrix<std::int32_t, SpaceOf<E>> rival_memory(given.classes(), count);
  const auto rivals = local(rival_memory);

  const Index tasks = std::min({given.classes(), executor.concurrency(), Index{256}});
  Table<E> memory(tasks, given.classes() + count);
  const auto scratch = local(memory);
  executor.for_each_team(tasks, heavy_task, [=] CANDOR_KERNEL(Index task, typename E::Team team) {
    // First each class's mass among the label's rows, and then its place.
    const VectorView<float> of_class = scratch.row(task).slice(count, rivals.rows());
    for (Index k = task; k < rivals.rows(); k += tasks) {
      const auto entries = by_label.of(k);
      team.fill(of_class.data(), of_class.size(), 0.0F);
      for (Index n = 0; n < entries.size(); ++n) {
        const auto [i, share] = entries[n];
        // A label's rows lie far apart.
        const Index soon = entries[std::min(n + 8, entries.size() - 1)].row;
        prefetch(&lists(soon, 0));
        prefetch(&probabilities(soon, 0));
        prefetch(starts + soon);
        team.sync();
        each_entry(
            lists.row(i),
            [&, i = i, weight = static_cast<float>(share)](Index j, Index label) {
              of_class[label] += weight * probabilities(i, j);
            },
            team);
      }
      team.sync();
      TopEntries<float, std::int32_t>{&scratch(task, 0), &rivals(k, 0), count}.choose(
          VectorView<const float>{of_class}, k, team);
      team.sync();
      team.fill(of_class.data(), of_class.size(), static_cast<float>(count));
      team.sync();
      team.each(count,
                [&](Index place) { of_class[rivals(k, place)] = static_cast<float>(place); });
      team.sync();
      for (Index n = 0; n < entries.size(); ++n) {
        const Index i = entries[n].row;
        std::uint8_t* own =
            &places(starts[i] + (has_sets ? sets.find(i, k) - sets.offsets[i] : 0), 0);
        each_entry(
            lists.row(i),
            [&](Index j, Index label) { own[j] = static_cast<std::uint8_t>(of_class[label]); },
            team);
      }
      team.sync();
    }
  });
  result.rivals = in_space<Host>(executor, std::move(rival_memory));
  result.listings = named_sums(executor, lists.rows(), lists.columns(), given.columns(),
                               [] CANDOR_KERNEL(Index /*i*/) { return Once{}; });
}

/// How much of the rests each class has, by a sample of the rows. A user's probabilities may give
/// the classes other sizes than the labels do.
template <class E, class T>
std::vector<double> shares_of_rests(const E& executor, MatrixView<const T, SpaceOf<E>> dense,
                                    TableView<E> listed, Index ranked) {
  const Index step = dense.rows() / 2000 + 1;
  std::vector<double> shares = column_sums(
      executor, dense.rows() / step, dense.columns(), [=] CANDOR_KERNEL(Index n, Index j) {
        // A listed class counts as the likeliest of the rest would.
        return std::min(static_cast<float>(dense(n * step, j)), listed(n * step, ranked));
      });
  const double mean =
      total_of(input_vector(shares), OneThread{}) / static_cast<double>(shares.size());
  for (double& share : shares)
    share = (mean > 0 ? 0.999 * share / mean + 0.001 : 1) / static_cast<double>(shares.size());
  return shares;
}

/// Gives the labels lists of this length from N x K probabilities, and returns those for the lists.
template <class E, class T>
Table<E> shortlist(const E& executor, SharesOn<E>& given, MatrixView<const T, SpaceOf<E>> dense,
                   Index length) {
  Matrix<std::int32_t, SpaceOf<E>> classes(dense.rows(), length);
  Table<E> memory(dense.rows(), length + 1);
  const auto lists = local(classes);
  const auto table = local(memory);
  const SetsView sets = given.view();
  const std::uint8_t* labelled = given.labelled_flags();
  executor.for_each_team(
      dense.rows(), dense.columns(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
        const auto labels = labelled[i] != 0 ? sets[i] : VectorView<const std::int32_t>{};
        shortlist_row(local(dense.row(i)), labels, lists.row(i), &table(i, 0), team);
      });
  use_lists(executor, given, std::move(classes), memory);
  given.shortlists().shares = shares_of_rests(executor, dense, memory, given.columns().ranked);
  return memory;
}

}  // namespace candor::detail
