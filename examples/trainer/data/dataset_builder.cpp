#include "trainer/data/dataset_builder.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "trainer/data/cell.hpp"
#include "trainer/data/column_roles.hpp"
#include "trainer/data/ids.hpp"
#include "trainer/data/label_copies.hpp"
#include "trainer/data/vote_columns.hpp"
#include "trainer/data/votes.hpp"

namespace trainer {
namespace {

using std::to_string;

/// Trees work on columns that each mean something, and are slow on many.
bool suits_trees(const Table& table, const Encoding& encoding) {
  const Index inputs = std::ssize(encoding.tree_sources());
  const bool is_table = !table.header().empty() || !encoding.is_plain();
  return table.shape().size() <= 2 && inputs > 0 && inputs < (is_table ? 300 : 100);
}

/// Rows that are numbered in order may be all that there is to learn from.
void keep_last_feature(const TablePart& rows, std::vector<ColumnKind>& kinds) {
  const Index j = rows.columns.back();
  if (kinds.size() == 1 && kinds.back() == ColumnKind::id && !rows.table.is_index(j) &&
      !is_named_like_id(rows.table.name(j)) && rows.table.find_number(0, j)) {
    kinds.back() = ColumnKind::number;
  }
}

}  // namespace

DatasetBuilder::DatasetBuilder(SharedTable features, DataOptions options)
    : features_{std::move(features)}, options_{std::move(options)}, rows_{rows_of(*features_)} {
  if (rows_ < 2) features_->refuse("training needs 2 rows or more");
}

Index DatasetBuilder::rows_of(const Table& table) const {
  if (options_.rows > table.rows()) {
    table.refuse("has " + to_string(table.rows()) + " rows, fewer than --rows asks for");
  }
  return options_.rows.value_or(table.rows());
}

NamedRows DatasetBuilder::named_rows() const {
  if (key_) return {*features_, key_->in_features};
  if (!options_.id_column.empty()) return {*features_, features_->find_column(options_.id_column)};
  for (const Index j : free_columns(*features_, options_, labels_ == features_)) {
    if (!features_->is_unnamed(j) && holds_ids(*features_, j, rows_) &&
        !days_in(features_->text(0, j), DateOrder::dmy))
      return {*features_, j};
  }
  return {*features_, {}};
}

SourceColumn DatasetBuilder::find_column(const std::string& name, const std::string& flag) const {
  const SharedTable& table =
      labels_->find_name(name) || !features_->find_column(name) ? labels_ : features_;
  return table->find_column(name) ? SourceColumn{table, table->column(name, flag)}
                                  : SourceColumn{features_, features_->column(name, flag)};
}

void DatasetBuilder::take_labels(SharedTable labels) {
  labels_ = std::move(labels);
  if (labels_ != features_) {
    refuse_lines_of_votes(*labels_, features_->rows(), named_rows().id_name());
    key_ = find_join_key(*features_, *labels_, options_);
  }
  label_columns_ =
      label_columns(*labels_, options_, key_ ? std::optional{key_->in_labels} : std::nullopt);
  if (key_) {
    const JoinKey key = *key_;
    note("the labels' " + in_quotes(labels_->name(key.in_labels)) + " is joined to the features' " +
         in_quotes(features_->name(key.in_features)));
    labels_ = joined(*features_, labels_, key);
  } else if (labels_ != features_ && labels_->columns() > std::ssize(label_columns_)) {
    note("no id joins the two tables, so labels go with rows by their order");
  }
  const TablePart given{*labels_, label_columns_, rows_of(*labels_)};
  check_same_rows(given, {*features_, {}, rows_},
                  "; --rows N takes the first N of both, and --id-column joins them");
  refuse_columns_of_votes(given);
  std::tie(data_.labels, data_.schema.classes) =
      read_labels(given, options_.label_options, data_.notes);
  check_classes(labels_->path());
}

void DatasetBuilder::take_votes(const Table& votes) {
  std::tie(data_.labels, data_.schema.classes) =
      read_votes(votes, named_rows(), {options_.label_options, rows_, options_.seed}, data_.notes);
  check_classes(votes.path());
}

void DatasetBuilder::take_labels(const std::string& title, Labels labels, Classes classes) {
  if (labels.sets.samples() != rows_) {
    refuse(title, "has " + to_string(labels.sets.samples()) + " rows, but " +
                      features_->path().string() + " has " + to_string(rows_));
  }
  data_.labels = std::move(labels);
  data_.schema.classes = std::move(classes);
  check_classes(title);
}

void DatasetBuilder::check_classes(const std::filesystem::path& source) {
  const candor::CandidateSets& sets = data_.labels.sets;
  std::set<Index> used;
  for (Index i = 0; i < sets.samples(); ++i) used.insert(sets[i].begin(), sets[i].end());
  // Spammers may have the majority everywhere.
  if (const auto& crowd = data_.labels.crowd) {
    for (const candor::Vote& vote : crowd->annotations.votes()) used.insert(vote.label);
  }
  if (used.size() < 2) refuse(source, "has one class only, but 2 classes are needed");
  if (const Index unused = sets.classes() - std::ssize(used); unused > 0) {
    note("no training row has " + to_string(unused) + " of the classes");
  }
  if (sets.samples() >= 20 && 2 * sets.classes() > sets.samples()) {
    note("there are fewer than two rows to a class: are these labels ids?");
  }
}

void DatasetBuilder::take_answers(const Table& answers) {
  Answers& all =
      answers_ ? *answers_ : answers_.emplace(named_rows(), data_.labels, data_.schema.classes);
  if (const Index count = all.read(answers); count > 0)
    note("answers in " + answers.path().string() + ": " + to_string(count));
  data_.labels.verified = all.rows();
}

void DatasetBuilder::take_pictures(const Table& pictures) {
  TablePart all{pictures, std::vector<Index>(static_cast<std::size_t>(pictures.columns())),
                rows_of(pictures)};
  std::iota(all.columns.begin(), all.columns.end(), 0);
  check_same_rows(all, {*features_, {}, rows_}, "");
  data_.pictures = find_pictures(all);
  if (!data_.pictures) {
    pictures.refuse("has the shape " + shape_text(pictures.shape()) +
                    ", but pictures are N x H x W, or N x H x W x 3");
  }
}

void DatasetBuilder::take_features() {
  const Table& table = *features_;
  const TablePart rows{table, free_columns(table, options_, labels_ == features_), rows_};
  if (rows.columns.empty()) table.refuse("has no column left for the data");
  if (std::ssize(rows.columns) > max_features) {
    table.refuse("has " + to_string(rows.columns.size()) + " features, but the limit is " +
                 to_string(max_features));
  }
  std::vector<ColumnKind> kinds =
      kinds_of(rows, options_, key_ ? std::optional{key_->in_features} : std::nullopt);
  if (options_.id_column.empty() && !key_) keep_last_feature(rows, kinds);
  const auto encode = [&](Encoding& encoding, bool centred, bool for_trees) {
    if (encoding.features() == 0) {
      table.refuse("has no column left for the data: " + describe(encoding.columns).front() +
                   "; --number-column takes an id for a feature");
    }
    checked_entries(table.path(), {rows_, encoding.features()});
    EncodedRows encoded = encoding.apply(rows, options_.cells, for_trees);
    encoding.scaling.typical = root_mean_square(encoding.scaling.values_of(encoded.features));
    if (centred) encoding.scaling.means = column_means(encoded.features);
    encoding.scaling.centre(encoded.features);
    return encoded;
  };
  Encoding& encoding = data_.schema.encoding;
  encoding = Encoding::fit(rows, kinds, options_.cells, options_.draws_in_tails);
  const bool for_trees = suits_trees(table, encoding);
  auto [features, tree_inputs, hashes] =
      encode(encoding, options_.centred, for_trees && !options_.wants_embeddings);
  data_.features = std::move(features);
  data_.facts = {std::move(tree_inputs), std::move(hashes)};
  if (options_.wants_embeddings) {
    Encoding as_default = Encoding::fit(rows, kinds, options_.cells, true);
    EncodedRows encoded = encode(as_default, true, for_trees);
    data_.embeddings = std::move(encoded.features);
    data_.facts.tree_inputs = std::move(encoded.tree_inputs);
  }
  data_.warnings = warn_of_label_copies(encoding, data_.facts.tree_inputs, data_.labels);

  TablePart numbers{table, {}, rows_};
  std::vector<Index> ids;
  for (const Column& column : encoding.columns) {
    (column.kind == ColumnKind::id ? ids : numbers.columns).push_back(column.place);
    if (column.kind == ColumnKind::text && column.keys.empty()) {
      note("the texts of " + in_quotes(column.title()) +
           " share no term, or have no room beside the other columns, and are left out; "
           "examples/embed makes features of texts");
    }
  }
  take_ids(ids);
  if (options_.wants_pictures && !data_.pictures && encoding.is_plain())
    data_.pictures = find_pictures(numbers);
}

void DatasetBuilder::take_ids(const std::vector<Index>& columns) {
  std::vector<SourceColumn>& ids = data_.facts.ids;
  for (const Index j : columns) {
    if (is_worth_carrying(*features_, j)) ids.push_back({features_, j});
  }
  if (!options_.id_column.empty()) {
    const bool is_own = features_->find_column(options_.id_column).has_value();
    const SourceColumn id = is_own
                                ? SourceColumn{features_, features_->column(options_.id_column, "")}
                                : find_column(options_.id_column, "--id-column");
    if (!key_) static_cast<void>(rows_by_id(*id.table, id.column));
    if (!is_own || std::ranges::count(columns, id.column) == 0) ids.push_back(id);
  }
  if (!ids.empty() || labels_ == features_ || key_) return;
  for (const Index j : free_columns(*labels_, options_, true)) {
    if (std::ranges::count(label_columns_, j) == 0 && holds_ids(*labels_, j, rows_) &&
        is_worth_carrying(*labels_, j))
      ids.push_back({labels_, j});
  }
}

void DatasetBuilder::take_groups(const SourceColumn& groups) {
  Lookup first_rows;
  for (Index i = 0; i < rows_; ++i) {
    const std::string name = groups.text(i);
    // A row without a group is one of its own.
    data_.groups.push_back(
        is_gap(name) || first_rows.add(name, i) ? i : first_rows.find(name).value_or(i));
  }
  if (std::ranges::count(data_.groups, 0) == rows_) {
    groups.table->refuse("all rows are in one group, so none could vouch for another");
  }
}

void DatasetBuilder::take_source() {
  Source& source = data_.source;
  const bool is_table = !features_->holds_numbers(0) || !features_->header().empty() ||
                        data_.facts.tree_inputs.rows() > 0;
  for (Index j = 0; is_table && j < features_->columns(); ++j)
    source.columns.push_back({features_, j});
  for (Index j = 0; labels_ != features_ && j < labels_->columns(); ++j) {
    if (!key_ || j != key_->in_labels) source.columns.push_back({labels_, j});
  }
  source.rows = features_->rows();
  for (std::size_t n = 0; n < source.columns.size(); ++n) {
    if (source.columns[n].table == labels_ &&
        label_columns_ == std::vector{source.columns[n].column})
      source.label = n;
  }
}

Dataset DatasetBuilder::finish() && {
  for (const auto& [name, flag] : options_.other_uses()) {
    if (flag != "--label-column") static_cast<void>(find_column(name, flag));
  }
  if (!options_.group_column.empty())
    take_groups(find_column(options_.group_column, "--group-column"));
  take_features();
  take_source();
  if (!options_.caption_column.empty()) {
    const SourceColumn captions = find_column(options_.caption_column, "--caption-column");
    for (Index i = 0; i < rows_; ++i) data_.captions.push_back(captions.text(i));
    if (captions.table == features_ && !options_.caption_is_feature()) {
      data_.notes.push_back("the caption " + in_quotes(options_.caption_column) +
                            " is only shown; to learn from it too, add --text-column");
    }
  }
  return std::move(data_);
}

Dataset DatasetBuilder::finish_without_features() && {
  data_.features = Features(rows_, 0);
  for (Index i = 0; i < rows_; ++i)
    data_.facts.hashes.push_back(hash_of(features_->text(i, features_->columns() - 1)));
  if (features_->declared_kind(0) == ColumnKind::id) take_ids({0});
  take_source();
  return std::move(data_);
}

}  // namespace trainer
