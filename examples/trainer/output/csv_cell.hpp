#pragma once

#include <string>
#include <vector>

#include "trainer/data/cell.hpp"
#include "trainer/data/dataset.hpp"
#include "trainer/data/ids.hpp"

namespace trainer {

inline constexpr const char* byte_order_mark = "\xef\xbb\xbf";

/// That of the user's table, with one of the two delimiters by which spreadsheets open a .csv.
inline Dialect spreadsheet_dialect(const Dataset& data) {
  Dialect dialect =
      data.source.columns.empty() ? Dialect{} : data.source.columns.front().table->dialect();
  if (dialect.delimiter != ';') dialect.delimiter = ',';
  return dialect;
}

/// In quotes, if any program might split it.
inline std::string quoted_for_csv(const std::string& text) {
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

/// After an apostrophe, a formula is text to a spreadsheet.
inline std::string csv_cell(const std::string& text) {
  return quoted_for_csv(starts_like_formula(text) ? '\'' + text : text);
}

/// The names of the ids that a result carries, each after a delimiter.
inline std::string id_names(const std::vector<SourceColumn>& ids, char delimiter = ',') {
  std::string cells;
  for (const auto& [table, column] : ids)
    cells += delimiter + csv_cell(carried_name(*table, column));
  return cells;
}

/// The same for a row's.
inline std::string id_cells(const std::vector<SourceColumn>& ids, Index row, char delimiter = ',') {
  std::string cells;
  for (const SourceColumn& id : ids) cells += delimiter + csv_cell(id.text(row));
  return cells;
}

}  // namespace trainer
