#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "trainer/input/table.hpp"

namespace trainer {

/// The column of a header that says which row is meant.
std::optional<Index> find_row_column(const std::vector<std::string>& header);

/// A column that refers to the features' rows: by their numbers from 0 or, unless it is called row,
/// by the features' own ids if they have any.
class RowNames {
 public:
  /// `is_result` says that the file has come from a run, whose rows are always numbers.
  RowNames(const Table& features, const Table& table, Index column, bool is_result = false);

  /// The row that a line refers to. Refuses an unknown one.
  [[nodiscard]] Index find(Index line) const;

 private:
  Index rows_;
  const Table& table_;
  Index column_;
  std::unordered_map<std::string, Index> ids_;
};

/// Whether a column numbers its table's rows from `first` on.
bool counts_rows(const Table& table, Index column, Index first);

}  // namespace trainer
