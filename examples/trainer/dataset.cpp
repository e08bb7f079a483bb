#include "trainer/dataset.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "trainer/input/answers.hpp"
#include "trainer/input/cell.hpp"
#include "trainer/input/votes.hpp"

namespace trainer {
namespace {

using std::to_string;
using std::filesystem::path;
using SharedTable = std::shared_ptr<const Table>;

class DatasetReader {
 public:
  DatasetReader(const DataFiles& files, Schema schema) : files_{files} {
    data_.schema = std::move(schema);
    for (const std::string& name : {files.label_column, files.caption_column}) {
      if (!name.empty()) named_.push_back(name);
    }
    named_.insert(named_.end(), files.ignored_columns.begin(), files.ignored_columns.end());
  }

  void read_training() {
    const SharedTable features = open_features(files_.features);
    const bool has_votes = !files_.annotations.empty();
    const SharedTable labels = has_votes ? features : open_training_labels(features);
    const TablePart rows{*features, data_columns(*features, features == labels),
                         rows_of(*features)};
    const TablePart given{*labels, has_votes ? std::vector<Index>{} : label_columns(*labels),
                          rows_of(*labels)};
    check_same_rows(given, rows, "; --rows N takes the first N of both");
    if (rows.rows < 2) features->refuse("training needs 2 rows or more");
    if (std::ssize(rows.columns) > max_features) {
      features->refuse("has " + to_string(rows.columns.size()) + " features, but the limit is " +
                       to_string(max_features));
    }
    for (const std::string& name : files_.ignored_columns) {
      if (!labels->find_column(name)) static_cast<void>(features->column(name, "--ignore-column"));
    }
    std::tie(data_.labels, data_.schema.classes) =
        has_votes
            ? read_votes(files_.annotations, *features,
                         {files_.text, files_.label_options, rows.rows, files_.seed}, data_.notes)
            : read_labels(given, files_.label_options, data_.notes);
    check_classes(has_votes ? files_.annotations : labels->path());
    take_answers(*features);
    take_features(rows);
    if (!files_.caption_column.empty()) {
      take_captions(labels->find_column(files_.caption_column) ? *labels : *features);
    }
    if (files_.wants_pictures) take_pictures(rows);
  }

  void read_test() {
    const SharedTable features = open_features(files_.test_features);
    const Index expected = std::ssize(data_.schema.scaling.offsets);
    // A table of new rows may lack the labels' column.
    const bool with_labels = !files_.label_column.empty() &&
                             features->find_column(files_.label_column) &&
                             std::ssize(data_columns(*features, true, false)) >= expected;
    const TablePart rows{*features, matching_columns(*features, with_labels), features->rows()};
    data_.test_features = data_.schema.scaling.apply(rows);
    check_scale(*features);
    data_.schema.scaling.centre(data_.test_features);

    SharedTable labels = with_labels ? features : nullptr;
    if (!files_.test_labels.empty()) {
      labels = open(files_.test_labels, {"target", "labels", "label", "y", "Y"}, rows.rows);
    }
    if (!labels) return;
    const TablePart truth{*labels, label_columns(*labels), labels->rows()};
    check_same_rows(truth, rows, "");
    data_.test_labels = read_true_labels(truth, data_.schema.classes, data_.notes);
  }

  Dataset finish() && { return std::move(data_); }

 private:
  [[nodiscard]] SharedTable open(const path& file, std::vector<std::string> variables,
                                 std::optional<Index> rows) const {
    return open_table(file, {std::move(variables), rows, named_, files_.text});
  }

  [[nodiscard]] SharedTable open_features(const path& file) const {
    return open(file, {"data", "features", "X", "x"}, {});
  }

  [[nodiscard]] SharedTable open_training_labels(const SharedTable& features) {
    const path file = files_.labels.empty() ? file_of(files_.features) : files_.labels;
    if (files_.labels.empty() && !files_.label_column.empty()) return features;
    if (files_.labels.empty() && lower_case(file.extension().string()) != ".mat") {
      features->refuse(
          "has no labels without --labels FILE, --annotations FILE, or --label-column NAME" +
          (features->header().empty() ? "" : " for one of " + listed(features->header())));
    }
    SharedTable labels =
        open(file, {"partial_target", "labels", "label", "y", "Y", "target"}, features->rows());
    // A file that has lost its last variable is still sound, so the choice must show.
    if (labels->path() != file) data_.notes.push_back("the labels are " + labels->path().string());
    return labels;
  }

  [[nodiscard]] Index rows_of(const Table& table) const {
    if (files_.rows > table.rows()) {
      table.refuse("has " + to_string(table.rows()) + " rows, fewer than --rows asks for");
    }
    return files_.rows.value_or(table.rows());
  }

  /// All but the index and those that a flag names. A number names the labels' column only in a
  /// table that has them.
  std::vector<Index> data_columns(const Table& table, bool with_labels, bool tell = true) {
    std::set<Index> left_out;
    for (const std::string& name : named_) {
      if (name == files_.label_column && !with_labels && whole_number_in(name)) continue;
      if (const auto j = table.find_column(name)) left_out.insert(*j);
    }
    std::vector<Index> columns;
    for (Index j = 0; j < table.columns(); ++j) {
      if (left_out.contains(j)) continue;
      if (!table.is_index(j)) {
        columns.push_back(j);
      } else if (tell) {
        data_.notes.push_back(table.path().string() + ": column " + to_string(j + 1) +
                              " only names the rows, and is left out");
      }
    }
    if (columns.empty() && tell) table.refuse("has no column left for the data");
    return columns;
  }

  std::vector<Index> label_columns(const Table& table) {
    if (table.columns() == 1) return {0};
    if (files_.label_column.empty()) return data_columns(table, false);
    return {table.column(files_.label_column, "--label-column")};
  }

  /// The training features' columns: by name if both files have names, and else by place.
  std::vector<Index> matching_columns(const Table& table, bool with_labels) {
    const std::vector<std::string>& names = data_.schema.feature_names;
    std::vector<Index> columns;
    if (!names.empty() && !table.header().empty()) {
      for (const std::string& name : names) {
        const auto found = std::ranges::find(table.header(), name);
        if (found == table.header().end()) table.refuse("lacks the feature " + in_quotes(name));
        columns.push_back(found - table.header().begin());
      }
      return columns;
    }
    columns = data_columns(table, with_labels);
    if (const std::size_t expected = data_.schema.scaling.offsets.size();
        columns.size() != expected) {
      table.refuse("has " + to_string(columns.size()) + " features a row, but training has " +
                   to_string(expected));
    }
    return columns;
  }

  static void check_same_rows(const TablePart& labels, const TablePart& features,
                              const std::string& advice) {
    if (labels.rows == features.rows) return;
    labels.table.refuse("has " + to_string(labels.rows) + " rows, but " +
                        features.table.path().string() + " has " + to_string(features.rows) +
                        advice);
  }

  void check_scale(const Table& table) const {
    constexpr double factor = 30;
    const double typical = data_.schema.scaling.typical;
    const double own = root_mean_square(data_.test_features);
    // A few rows may well be blank, and a few among many may hold stray cells.
    const bool small = own * factor < typical && table.rows() >= 10;
    if (small || (typical > 0 && (table.rows() >= 10 ? median_row_size(data_.test_features) : own) >
                                     typical * factor)) {
      table.refuse(std::string{"has features over 30 times "} + (small ? "smaller" : "larger") +
                   " than the training rows'; both must be in the same units");
    }
  }

  void check_classes(const path& file) {
    const candor::CandidateSets& sets = data_.labels.sets;
    std::set<Index> used;
    for (Index i = 0; i < sets.samples(); ++i) used.insert(sets[i].begin(), sets[i].end());
    // Spammers may have the majority everywhere.
    if (const auto& crowd = data_.labels.crowd) {
      for (const candor::Vote& vote : crowd->annotations.votes()) used.insert(vote.label);
    }
    if (used.size() < 2) refuse(file, "has one class only, but 2 classes are needed");
    if (const Index unused = sets.classes() - std::ssize(used); unused > 0) {
      data_.notes.push_back("no training row has " + to_string(unused) + " of the classes");
    }
    if (sets.samples() >= 20 && 2 * sets.classes() > sets.samples()) {
      data_.notes.emplace_back("there are fewer than two rows to a class: are these labels ids?");
    }
    if (!files_.class_names.empty()) data_.schema.classes.rename(files_.class_names, files_.text);
  }

  void take_answers(const Table& features) {
    Answers answers{features, data_.labels, data_.schema.classes};
    for (const path& file : files_.verified) {
      if (const Index count = answers.read(file, files_.text); count > 0)
        data_.notes.push_back("answers in " + file.string() + ": " + to_string(count));
    }
    data_.labels.verified = answers.rows();
  }

  void take_features(const TablePart& rows) {
    if (files_.wants_embeddings) {
      Scaling scaling = Scaling::fit(rows, true);
      scaling.means = column_means(data_.embeddings.emplace(scaling.apply(rows)));
      scaling.centre(*data_.embeddings);
    }
    Schema& schema = data_.schema;
    schema.scaling = Scaling::fit(rows, files_.draws_in_tails);
    data_.features = schema.scaling.apply(rows);
    schema.scaling.typical = root_mean_square(data_.features);
    if (files_.centred) schema.scaling.means = column_means(data_.features);
    schema.scaling.centre(data_.features);
    if (rows.table.header().empty()) return;
    for (const Index j : rows.columns) {
      schema.feature_names.push_back(rows.table.header()[static_cast<std::size_t>(j)]);
    }
    // Names that repeat cannot tell new rows' columns apart.
    if (std::set(schema.feature_names.begin(), schema.feature_names.end()).size() <
        rows.columns.size()) {
      schema.feature_names.clear();
    }
  }

  void take_captions(const Table& table) {
    const Index column = table.column(files_.caption_column, "--caption-column");
    for (Index i = 0; i < data_.features.rows(); ++i)
      data_.captions.push_back(table.text(i, column));
  }

  void take_pictures(const TablePart& rows) {
    if (files_.pictures.empty()) {
      data_.pictures = find_pictures(rows);
      return;
    }
    const SharedTable table = open_table(files_.pictures);
    TablePart all{*table, {}, rows_of(*table)};
    for (Index j = 0; j < table->columns(); ++j) all.columns.push_back(j);
    check_same_rows(all, rows, "");
    data_.pictures = find_pictures(all);
    if (!data_.pictures) {
      table->refuse("has the shape " + shape_text(table->shape()) +
                    ", but pictures are N x H x W, or N x H x W x 3");
    }
  }

  const DataFiles& files_;
  /// The columns that flags name.
  std::vector<std::string> named_;
  Dataset data_{{}, {candor::CandidateSets{1}}, {}, {}};
};

}  // namespace

Dataset read_dataset(const DataFiles& files) {
  DatasetReader reader{files, {}};
  reader.read_training();
  if (!files.test_features.empty()) reader.read_test();
  return std::move(reader).finish();
}

Dataset read_new_rows(const DataFiles& files, Schema schema) {
  DatasetReader reader{files, std::move(schema)};
  reader.read_test();
  return std::move(reader).finish();
}

}  // namespace trainer
