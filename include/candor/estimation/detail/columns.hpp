#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "candor/core/reductions.hpp"

// Between numbers for each class and tables with a row for each sample.
namespace candor::detail {

/// A table in the executor's memory, and one as an input.
template <class E>
using Table = Matrix<float, SpaceOf<E>>;
template <class E>
using TableView = MatrixView<const float, SpaceOf<E>>;

/// Added to a probability over its class's size before the logarithm, so that 0 has a score.
inline constexpr double least_ratio = 1e-12;

/// Which classes a table's columns stand for. A dense table has one for each class. With many
/// classes, a row has one for each class on its shortlist, and a last one for all the rest.
struct Columns {
  /// The shortlists. A dense table has none.
  MatrixView<const std::int32_t> lists{};
  /// On the host: the shares, which sum to 1, in proportion to which classes divide a rest.
  VectorView<const double> shares{};
  /// So many of a list's first classes are there for being likely, not for being labels.
  Index ranked = 0;
  /// That of `RestSpread`, if it has been measured.
  double rest_shape = 0;

  [[nodiscard]] constexpr bool listed() const { return lists.columns() > 0; }

  /// How many of a table's columns stand for one class each.
  [[nodiscard]] constexpr Index named(const auto& table) const {
    return listed() ? lists.columns() : table.columns();
  }

  [[nodiscard]] constexpr Index classes(const auto& table) const {
    return listed() ? shares.size() : table.columns();
  }

  /// Of a named column.
  [[nodiscard]] constexpr Index class_at(Index row, Index column) const {
    return listed() ? lists(row, column) : column;
  }

  [[nodiscard]] constexpr Index column_of(Index row, Index label) const {
    if (!listed()) return label;
    Index column = 0;
    while (column < lists.columns() && lists(row, column) != label) ++column;
    return column;
  }

  /// How many classes a column stands for.
  [[nodiscard]] constexpr Index size_of(Index column) const {
    return listed() && column == lists.columns() ? shares.size() - column : 1;
  }
};

/// The sum of `of_row(i)(j)` for each class, over so many rows and the `width` columns that name
/// it.
template <class E, class OfRow>
std::vector<double> named_sums(const E& executor, Index rows, Index width, Columns columns,
                               OfRow of_row) {
  if (!columns.listed()) {
    return column_sums(executor, rows, width,
                       [=] CANDOR_KERNEL(Index i, Index j) { return of_row(i)(j); });
  }
  const Index classes = columns.shares.size();
  const auto lists = columns.lists;
  const auto starts = staged(executor, std::array<Index, 2>{0, rows});
  // Each team's sums must be worth adding up.
  GroupSums<E> sums{executor, 1, classes, 2 * rows * width / classes + 1};
  sums.add(starts.data(), [=] CANDOR_KERNEL(Index i, typename E::Team team, double* totals) {
    const std::int32_t* list = &lists(i, 0);
    team.each(width, [=, value = of_row(i)](Index j) {
      totals[list[j]] += static_cast<double>(value(j));
    });
    team.sync();
  });
  const Matrix<double> totals = std::move(sums).totals();
  return {totals.data(), totals.data() + classes};
}

/// What a row adds to its listed classes, beyond their part of its rest.
struct ListedPart {
  const float* values;
  const float* sizes;
  float weight;
  float per_size;

  constexpr double operator()(Index j) const {
    return weight * values[j] - double{per_size} * sizes[j];
  }
};

/// A positive size for each class, and the same in the columns of shortlists.
template <class E>
class ListedSizes {
 public:
  /// For dense columns it stays empty.
  ListedSizes(const E& executor, Columns columns, VectorView<const double> sizes = {})
      : executor_{&executor}, columns_{columns} {
    if (listed() && !sizes.empty()) assign(sizes);
  }

  [[nodiscard]] bool listed() const { return columns_.listed(); }
  [[nodiscard]] Columns columns() const { return columns_; }

  void assign(VectorView<const double> sizes) {
    sizes_.assign(sizes.data(), sizes.data() + sizes.size());
    const auto lists = columns_.lists;
    table_.resize(lists.rows(), lists.columns() + 1);
    const auto memory = staged(*executor_, sizes);
    const double* of_class = memory.data();
    const double total = std::accumulate(sizes_.begin(), sizes_.end(), 0.0);
    const auto table = local(table_);
    executor_->for_each(
        lists.rows(),
        [=] CANDOR_KERNEL(Index i) {
          const std::int32_t* list = &lists(i, 0);
          float* row = &table(i, 0);
          const Index width = lists.columns();
          double rest = total;
          for (Index j = 0; j < width; ++j) {
            const double size = of_class[list[j]];
            row[j] = static_cast<float>(size);
            rest -= size;
          }
          row[lists.columns()] = static_cast<float>(std::max(rest, 1e-14 * total));
        },
        lists.columns());
  }

  [[nodiscard]] TableView<E> table() const { return table_; }

  /// Each class's sum over a table's rows, or those with a flag, if each rest is divided by size.
  [[nodiscard]] std::vector<double> sums(TableView<E> values,
                                         const std::uint8_t* flags = nullptr) const {
    const Index rest = columns_.lists.columns();
    const TableView<E> sizes = table_;
    // Every class gets its part of every rest, and gives it back where it is listed.
    const auto part_of = [=] CANDOR_KERNEL(Index i) {
      const bool counts = flags == nullptr || flags[i] != 0;
      return ListedPart{&values(i, 0), &sizes(i, 0), counts ? 1.0F : 0.0F,
                        counts ? values(i, rest) / sizes(i, rest) : 0};
    };
    const double all = executor_->reduce(values.rows(), 4, 0.0, Add{}, [=] CANDOR_KERNEL(Index i) {
      return double{part_of(i).per_size};
    });
    std::vector<double> result = named_sums(*executor_, values.rows(), rest, columns_, part_of);
    for (std::size_t k = 0; k < result.size(); ++k) result[k] += all * sizes_[k];
    return result;
  }

 private:
  const E* executor_;
  Columns columns_;
  std::vector<double> sizes_;
  Table<E> table_;
};

/// Each class's mean in a table of probabilities, or each column's in any dense table.
template <class E>
std::vector<double> column_means(const E& executor, TableView<E> table, Columns columns = {}) {
  std::vector<double> means;
  if (columns.listed()) {
    means = ListedSizes{executor, columns, columns.shares}.sums(table);
    for (double& mean : means) mean = std::max(mean, 0.0);
  } else {
    means = column_sums(executor, table.rows(), table.columns(),
                        [=] CANDOR_KERNEL(Index i, Index j) { return table(i, j); });
  }
  for (double& mean : means) mean /= static_cast<double>(std::max<Index>(table.rows(), 1));
  return means;
}

/// A table of probabilities on the host, whose rows can be written out for all classes.
class ClassRows {
 public:
  explicit ClassRows(MatrixView<const float> table, Columns columns = {})
      : table_{table},
        columns_{columns},
        shares_(columns.shares.data(), columns.shares.data() + columns.shares.size()) {}

  [[nodiscard]] MatrixView<const float> table() const { return table_; }
  [[nodiscard]] Columns columns() const { return columns_; }
  [[nodiscard]] Index classes() const { return columns_.classes(table_); }

  void write(Index row, float* output) const {
    std::fill_n(output, classes(), 0.0F);
    add_shares(add_named(row, 1, output), output);
    // Subtracting has rounded them.
    for (Index j = 0; j < columns_.lists.columns(); ++j)
      output[columns_.lists(row, j)] = table_(row, j);
  }

  /// The same in other columns.
  void write(Index row, Columns other, float* output) const {
    if (!other.listed()) {
      write(row, output);
      return;
    }
    std::vector<float> all(static_cast<std::size_t>(classes()));
    write(row, all.data());
    each_entry(other.lists.row(row),
               [&](Index j, Index k) { output[j] = std::exchange(VectorView{all}[k], 0); });
    output[other.lists.columns()] = std::accumulate(all.begin(), all.end(), 0.0F);
  }

  /// Adds a multiple of a row to `sums`, but for the multiple of the classes' shares that it
  /// returns. So a sum of many rows takes one `add_shares`.
  float add_named(Index row, float weight, float* sums) const {
    if (!columns_.listed()) {
      each_entry(table_.row(row), [&](Index j, float value) { sums[j] += weight * value; });
      return 0;
    }
    const auto list = columns_.lists.row(row);
    double rest = 1;
    each_entry(list, [&](Index /*j*/, Index k) { rest -= columns_.shares[k]; });
    const auto per_share = static_cast<float>(table_(row, list.size()) / std::max(rest, 1e-14));
    each_entry(list, [&](Index j, Index k) {
      sums[k] += weight * (table_(row, j) - per_share * VectorView{shares_}[k]);
    });
    return weight * per_share;
  }

  /// The sums are not negative, although `add_named` may have rounded them down.
  void add_shares(float weight, float* sums) const {
    each_entry(VectorView{shares_},
               [=](Index k, float share) { sums[k] = std::max(sums[k] + weight * share, 0.0F); });
  }

  /// The N x K table.
  template <class E>
  [[nodiscard]] Matrix<float> dense(const E& executor) const {
    Matrix<float> result(table_.rows(), classes());
    executor.for_each(result.rows(), [&](Index i) { write(i, &result(i, 0)); }, classes());
    return result;
  }

 private:
  MatrixView<const float> table_;
  Columns columns_;
  std::vector<float> shares_;
};

}  // namespace candor::detail
