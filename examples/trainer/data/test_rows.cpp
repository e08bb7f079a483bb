#include "trainer/data/test_rows.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "trainer/data/column_roles.hpp"
#include "trainer/data/ids.hpp"
#include "trainer/data/join.hpp"
#include "trainer/data/vocabulary.hpp"

namespace trainer {
namespace {

/// The column whose scaled values are the largest.
std::string farthest_column(candor::MatrixView<const float> values, const Encoding& encoding) {
  std::pair<double, std::string> farthest;
  for (Index j = 0; const Column& column : encoding.columns) {
    if (!column.has_values()) continue;
    const double size = root_mean_square(values.transposed().slice(j++, 1));
    if (size > farthest.first)
      farthest = {size,
                  column.name.empty() ? "feature " + std::to_string(j) : in_quotes(column.name)};
  }
  return farthest.second;
}

void check_scale(const Table& table, const Features& features, const Encoding& encoding) {
  constexpr double factor = 30;
  const double typical = encoding.scaling.typical;
  const auto values = encoding.scaling.values_of(features);
  const double own = root_mean_square(values);
  // A few rows may well be blank, and a few among many may hold stray cells.
  const bool small = own * factor < typical && table.rows() >= 10 && encoding.is_plain();
  if (small ||
      (typical > 0 && (table.rows() >= 10 ? median_row_size(values) : own) > typical * factor)) {
    table.refuse(std::string{"has features over 30 times "} + (small ? "smaller" : "larger") +
                 " than the training rows'; both must be in the same units" +
                 (small ? ""
                        : ". The farthest is " + farthest_column(values, encoding) +
                              ": if it is an id, train with --ignore-column"));
  }
}

/// A gap or a new category is no error, but a column of little else is likely a mistake.
void note_unknown_cells(const TablePart& rows, const Encoding& encoding, const CellOptions& options,
                        std::vector<std::string>& notes) {
  const Index count = std::min<Index>(rows.rows, 1000);
  for (auto place = rows.columns.begin(); const Column& column : encoding.columns) {
    const Index j = *place++;
    const bool is_category = column.kind == ColumnKind::category && !column.keys.empty();
    if (count < 10 || (!is_category && (!column.has_values() || column.gaps > 0))) continue;
    const ColumnReader cells{rows.table, j, ColumnKind::category, options};
    const Vocabulary vocabulary{column};
    const auto is_unknown = [&](Index i) {
      return is_category ? !vocabulary.has_category(cells.text(i)) : cells.text(i).empty();
    };
    Index unknown = 0;
    for (Index i = 0; i < count && 2 * (i - unknown) < count; ++i) unknown += is_unknown(i) ? 1 : 0;
    if (2 * unknown > count) {
      notes.push_back(
          rows.table.path().string() + ": most cells of " +
          in_quotes(rows.table.header().empty() ? column.title() : rows.table.name(j)) +
          (is_category ? " are categories that training has not seen twice" : " are gaps"));
    }
  }
}

}  // namespace

void add_test_rows(Dataset& data, const SharedTable& features, SharedTable labels,
                   const DataOptions& options, bool for_trees) {
  const Encoding& encoding = data.schema.encoding;
  // A table of new rows may lack the labels' column, and the ids.
  const bool is_named = features->find_name(options.label_column).has_value();
  const bool with_labels =
      !options.label_column.empty() && features->find_column(options.label_column) &&
      (is_named || free_columns(*features, options, true).size() >= encoding.columns.size());
  const TablePart rows{*features,
                       matching_columns(*features, encoding.columns, options, with_labels),
                       features->rows()};
  auto [values, tree_inputs, hashes] = encoding.apply(rows, options.cells, for_trees);
  if (options.checks_units) check_scale(*features, values, encoding);
  if (for_trees || !encoding.is_plain())
    note_unknown_cells(rows, encoding, options.cells, data.notes);
  encoding.scaling.hold(values);
  encoding.scaling.centre(values);
  data.test_features = std::move(values);
  data.test_facts = {std::move(tree_inputs), std::move(hashes)};
  for (auto place = rows.columns.begin(); const Column& column : encoding.columns) {
    const Index j = *place++;
    if (column.kind == ColumnKind::id && j >= 0 && is_worth_carrying(*features, j))
      data.test_facts.ids.push_back({features, j});
  }

  std::optional<JoinKey> key;
  if (labels) key = find_join_key(*features, *labels, options);
  if (!labels && with_labels) labels = features;
  if (!labels) return;
  const std::vector<Index> columns =
      label_columns(*labels, options, key ? std::optional{key->in_labels} : std::nullopt);
  if (key) labels = joined(*features, labels, *key);
  const TablePart truth{*labels, columns, labels->rows()};
  check_same_rows(truth, rows, "");
  data.test_labels = read_true_labels(truth, data.schema.classes, data.notes);
}

}  // namespace trainer
