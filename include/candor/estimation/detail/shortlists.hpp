#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "candor/core/candidate_sets.hpp"
#include "candor/core/top_entries.hpp"
#include "candor/estimation/detail/columns.hpp"

// With many classes, tables keep a few for each row, and the transition matrix a few for each
// label.
namespace candor::detail {

/// Up to here, tables are dense for any number of rows.
inline constexpr Index few_classes = 64;

/// Whether so many classes are many, for so many rows. Dense tables would then take long to go
/// through, and hold little but numbers near 0.
constexpr bool are_many_classes(Index rows, Index classes) {
  return classes > few_classes && std::max(rows, classes) > (Index{1} << 22) / classes;
}

/// Whether even the models that have only dense tables are out of reach: those of annotators, and
/// the correction by verified rows.
constexpr bool are_too_many_classes(Index rows, Index classes) {
  return classes > 2000 || rows > (Index{1} << 28) / classes;
}

/// Where a row's classes stand among the rivals of each of its labels.
struct RivalPlaces {
  SetsView given;
  const Index* starts;
  MatrixView<const std::uint8_t> places;

  /// For a labelled row's nth label, a place for each named column.
  [[nodiscard]] constexpr const std::uint8_t* of(Index row, Index n) const {
    return &places(starts[row] + n, 0);
  }

  [[nodiscard]] constexpr const std::uint8_t* of_label(Index row, Index label) const {
    return of(row, given.find(row, label) - given.offsets[row]);
  }
};

template <class Space>
struct Shortlists {
  /// How many `rivals` a label has.
  static constexpr Index rival_count = 16;
  /// A class that is no rival has one of so many further places. With only one, each sum by place
  /// would wait for the last.
  static constexpr Index spare_places = 8;

  /// For each row, its likeliest classes and its given labels.
  Matrix<std::int32_t, Space> classes;
  /// For each label, its own class and then those that its rows are likeliest to have.
  Matrix<std::int32_t> rivals;
  /// As in `Columns`. If it is empty, they are the classes' shares of the labels.
  std::vector<double> shares;
  /// As in `Columns`.
  double rest_shape = 0;
  /// For each class, how many lists have it.
  std::vector<double> listings;
  /// As in `RivalPlaces`.
  VectorIn<Space, Index> starts;
  Matrix<std::uint8_t, Space> places;

  static auto state(auto& self) {
    return std::tie(self.classes, self.rivals, self.shares, self.rest_shape, self.listings,
                    self.starts, self.places);
  }
};

/// Puts each of a row's `labels` on its list, in place of the last classes that are none.
CANDOR_HOST_DEVICE inline void list_labels(VectorView<const std::int32_t> labels,
                                           VectorView<std::int32_t> list) {
  const auto has = [](auto classes, std::int32_t label) {
    int found = 0;
    each_entry(classes, [&](Index /*j*/, std::int32_t k) { found += k == label ? 1 : 0; });
    return found > 0;
  };
  for (Index n = 0, place = list.size() - 1; n < labels.size(); ++n) {
    if (has(list, labels[n])) continue;
    while (has(labels, list[place])) --place;
    list[place] = labels[n];
  }
}

/// Writes a row's probabilities of the classes on its list, and last their rest.
template <class T, class Team>
CANDOR_HOST_DEVICE void write_listed(VectorView<const T> dense, VectorView<const std::int32_t> list,
                                     float* output, Team team) {
  double rest = total_of(dense, team);
  if (!team.leads()) return;
  for (Index j = 0; j < list.size(); ++j) {
    output[j] = static_cast<float>(dense[list[j]]);
    rest -= static_cast<double>(dense[list[j]]);
  }
  // Rows of a user's table need not sum to 1.
  output[list.size()] = static_cast<float>(std::clamp(rest, 0.0, 1.0));
}

/// Makes a row's list, and does the same. An unlabelled row has no `labels`.
template <class T, class Team>
CANDOR_HOST_DEVICE void shortlist_row(VectorView<const T> dense,
                                      VectorView<const std::int32_t> labels,
                                      VectorView<std::int32_t> list, float* output, Team team) {
  TopEntries<float, std::int32_t>{output, list.data(), list.size()}.choose(dense, -1, team);
  if (team.leads()) list_labels(labels, list);
  write_listed(dense, VectorView<const std::int32_t>{list}, output, team);
}

/// A dense table in the columns of shortlists.
template <class E, class T>
Table<E> at_columns(const E& executor, MatrixView<const T, SpaceOf<E>> dense, Columns columns) {
  Table<E> memory(dense.rows(), columns.named(dense) + 1);
  const auto table = memory.view();
  executor.for_each_team(
      dense.rows(), dense.columns(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
        write_listed(local(dense.row(i)), columns.lists.row(i), &table(i, 0), team);
      });
  return memory;
}

}  // namespace candor::detail
