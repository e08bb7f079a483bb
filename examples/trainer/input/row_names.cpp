#include "trainer/input/row_names.hpp"

#include "trainer/input/label_cell.hpp"

namespace trainer {

std::optional<Index> find_row_column(const std::vector<std::string>& header) {
  return column_called(header,
                       {"row", "task", "item", "sample", "example", "instance", "id", "index"});
}

bool counts_rows(const Table& table, Index column, Index first) {
  for (Index i = 0; i < table.rows(); ++i) {
    if (whole_number_in(table.text(i, column)) != first + i) return false;
  }
  return true;
}

RowNames::RowNames(const Table& features, const Table& table, Index column, bool is_result)
    : rows_{features.rows()}, table_{table}, column_{column} {
  if (table.header().empty() || features.header().empty()) return;
  const std::string& name = candor::VectorView{table.header()}[column];
  if (!find_row_column({name})) return;
  std::optional<Index> own = features.find_column(name);
  if (lower_case(name) == "row") {
    if (is_result || !own || counts_rows(features, *own, 0)) return;
    table.refuse("its column row may count from 0, or mean the column row of " +
                 features.path().string() +
                 "; call the features' column id, and this one too if it means that");
  }
  if (!own && features.is_index(0) && find_row_column({features.header().front()})) own = 0;
  for (Index i = 0; own && i < rows_; ++i) {
    if (!ids_.emplace(key_of(features.text(i, *own)), i).second)
      features.refuse(i, *own, "an earlier row has that id");
  }
}

Index RowNames::find(Index line) const {
  const std::string text = table_.text(line, column_);
  if (!ids_.empty()) {
    const auto found = ids_.find(key_of(text));
    if (found == ids_.end()) table_.refuse(line, column_, "no row of the features has that id");
    return found->second;
  }
  const Index number = whole_number_in(text).value_or(-1);
  if (number < 0 || number >= rows_) {
    table_.refuse(line, column_,
                  "the features' rows are numbered from 0 to " + std::to_string(rows_ - 1));
  }
  return number;
}

}  // namespace trainer
