#pragma once

#include <optional>
#include <string>

#include "trainer/data/answers.hpp"
#include "trainer/data/data_options.hpp"
#include "trainer/data/dataset.hpp"
#include "trainer/data/join.hpp"

namespace trainer {

/// Makes a data set of tables, wherever they come from. An error names the table, the place and the
/// cause. Labels or votes come first, and then the rest in any order.
class DatasetBuilder {
 public:
  DatasetBuilder(SharedTable features, DataOptions options);

  /// `labels` may be the features' own table.
  void take_labels(SharedTable labels);
  void take_votes(const Table& votes);
  /// Labels that a client has numbered, one for each row. `title` is what messages call them.
  void take_labels(const std::string& title, Labels labels, Classes classes);

  /// Names numbered classes. They come before answers and test labels that use them.
  void take_class_names(const std::filesystem::path& source,
                        const std::vector<std::string>& names) {
    data_.schema.classes.rename(source, names);
  }
  void take_answers(const Table& answers);
  /// Rows with the same cell do not vouch for each other.
  void take_groups(const SourceColumn& groups);
  /// An image for each row. Without this, the features may pass for images.
  void take_pictures(const Table& pictures);
  void note(std::string text) { data_.notes.push_back(std::move(text)); }

  /// The name of the features' ids, by which votes and answers may go. It may be empty.
  [[nodiscard]] std::string id_name() const { return named_rows().id_name(); }

  Dataset finish() &&;
  /// Where nothing is to be learned from the table, and the report only shows it.
  Dataset finish_without_features() &&;

 private:
  [[nodiscard]] Index rows_of(const Table& table) const;
  [[nodiscard]] NamedRows named_rows() const;
  /// In the labels' table or else in the features'.
  [[nodiscard]] SourceColumn find_column(const std::string& name, const std::string& flag) const;

  void check_classes(const std::filesystem::path& source);
  void take_features();
  void take_ids(const std::vector<Index>& columns);
  void take_source();

  SharedTable features_;
  DataOptions options_;
  Index rows_;
  /// Joined, if there is a `key_`. It is the features' table if they have no other.
  SharedTable labels_ = features_;
  std::optional<JoinKey> key_;
  std::vector<Index> label_columns_;
  std::optional<Answers> answers_;
  Dataset data_{{}, {candor::CandidateSets{1}}, {}, {}};
};

}  // namespace trainer
