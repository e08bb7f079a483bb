#pragma once

#include <map>

#include <string>
#include <string_view>

#include "trainer/input/label_cell.hpp"
#include "trainer/input/table.hpp"

namespace trainer {

/// How other files refer to the features' rows: by their numbers from 0 or, in a column that is not
/// called row, by the features' own ids if they have any.
class RowNames {
 public:
  explicit RowNames(const Table& features) : rows_{features.rows()} {
    if (features.header().empty() || !features.is_index(0) || !names_rows(features.header()[0]))
      return;
    for (Index i = 0; i < rows_; ++i) ids_.emplace(key_of(features.text(i, 0)), i);
  }

  /// Whether a column with this header says which row is meant.
  static bool names_rows(std::string_view header) {
    return is_called(header,
                     {"row", "task", "item", "sample", "example", "instance", "index", "id"});
  }

  [[nodiscard]] Index size() const { return rows_; }

  /// The row that a cell refers to. Refuses an unknown one.
  [[nodiscard]] Index find(const Table& table, Index row, Index column) const {
    const std::string text = table.text(row, column);
    const std::string header =
        table.header().empty() ? "" : candor::VectorView{table.header()}[column];
    if (!ids_.empty() && names_rows(header) && lower_case(header) != "row") {
      const auto found = ids_.find(key_of(text));
      if (found == ids_.end()) table.refuse(row, column, "no row of the features has that id");
      return found->second;
    }
    const Index number = whole_number_in(text).value_or(-1);
    if (number < 0 || number >= rows_) {
      table.refuse(row, column,
                   "the features' rows are numbered from 0 to " + std::to_string(rows_ - 1));
    }
    return number;
  }

 private:
  Index rows_;
  std::map<std::string, Index> ids_;
};

}  // namespace trainer
