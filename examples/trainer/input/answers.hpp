#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trainer/input/labels.hpp"

namespace trainer {

/// Gathers a person's answers from files of `row,label`, and from filled-in lists of rows to
/// review.
class Answers {
 public:
  /// All must outlive this.
  Answers(const Table& features, const Labels& labels, const Classes& classes);

  /// Returns how many answers the file has. Refuses one that does not fit the data or the others.
  Index read(const std::filesystem::path& path, const TextOptions& options);

  /// In rising order.
  [[nodiscard]] std::vector<candor::VerifiedRow> rows() const;

 private:
  struct Answer {
    Index label;
    std::string source;
  };

  [[nodiscard]] std::optional<Index> class_called(const std::string& text) const;
  [[nodiscard]] bool is_given(const std::string& text, Index row) const;

  const Table& features_;
  const Labels& labels_;
  const Classes& classes_;
  std::map<std::string, Index> places_;
  /// A spreadsheet may change a word's case. It is -1 where that leaves several classes.
  std::map<std::string, Index> in_lower_case_;
  std::map<Index, Answer> answers_;
};

}  // namespace trainer
