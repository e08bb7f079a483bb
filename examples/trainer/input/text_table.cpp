#include "trainer/input/text_table.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "trainer/input/cell.hpp"

namespace trainer {

TextTable::TextTable(const std::filesystem::path& path, std::string_view text,
                     const Expectation& expected)
    : Table{path},
      records_{path, text},
      layout_{expected.layout ? expected.layout(records_) : find_layout(path, records_, expected)} {
  if (layout_.rows.empty() && !(expected.layout && layout_.header)) refuse("has no rows of data");
  layout_.rows.empty() ? set_no_rows(layout_.columns)
                       : set_shape({std::ssize(layout_.rows), layout_.columns});
  if (layout_.header) read_header(*layout_.header);
  if (!layout_.ragged) check_widths();
  if (!expected.layout) decimal_mark_ = find_decimal_mark(expected);
}

void TextTable::read_header(Index record) {
  std::vector<std::string> names(records_.cells(record) < columns() ? 1 : 0);
  for (Index j = 0; std::ssize(names) < columns(); ++j)
    names.emplace_back(records_.cell(record, j));
  if (!records_.cell(record, columns()).empty()) {
    refuse("line " + std::to_string(records_.line(record)) + " names more columns than the " +
           std::to_string(columns()) + " that the rows have");
  }
  // NumPy writes its header as a comment.
  if (names.front().starts_with("# ")) names.front().erase(0, 2);
  set_header(std::move(names));
}

void TextTable::check_widths() const {
  for (const Index i : layout_.rows) {
    Index cells = records_.cells(i);
    while (cells > columns() && records_.cell(i, cells - 1).empty()) --cells;
    if (cells == columns()) continue;
    refuse("line " + std::to_string(records_.line(i)) + " has " + std::to_string(cells) +
           (cells == 1 ? " cell" : " cells") + ", but most have " + std::to_string(columns()) +
           ": column " + std::to_string(std::min(cells, columns()) + 1) +
           (cells < columns() ? " is missing" : " is one too many"));
  }
}

char TextTable::find_decimal_mark(const Expectation& expected) const {
  if (!expected.text.decimal.empty()) return expected.text.decimal == "comma" ? ',' : '.';
  std::vector<bool> named(static_cast<std::size_t>(columns()));
  for (const std::string& name : expected.named_columns) {
    if (const auto j = find_column(name)) named[static_cast<std::size_t>(*j)] = true;
  }
  std::optional<std::pair<Index, Index>> doubtful;
  for (Index i = 0; i < rows(); ++i) {
    for (Index j = 0; j < columns(); ++j) {
      const std::string_view value = cell(i, j);
      if (named[static_cast<std::size_t>(j)] ||
          value.find_first_of(".,") == std::string_view::npos) {
        continue;
      }
      const bool point = number_in(value, '.').has_value();
      if (point != number_in(value, ',').has_value()) return point ? '.' : ',';
      if (point && !doubtful && value.find(',') != std::string_view::npos) doubtful = {i, j};
    }
  }
  if (doubtful) {
    refuse(doubtful->first, doubtful->second,
           "its comma may mark decimals or thousands: pass --decimal comma or --decimal point");
  }
  return '.';
}

double TextTable::number(Index row, Index column) const {
  const std::string_view value = cell(row, column);
  if (const auto parsed = number_in(value, decimal_mark_)) return *parsed;
  if (is_number(value)) {
    refuse(
        row, column,
        std::string{"the file's decimal mark is a "} + (decimal_mark_ == '.' ? "point" : "comma"));
  }
  const bool names = row == 0 && !value.empty() && !is_number(cell(rows() - 1, column));
  refuse(row, column,
         names ? "must be a number; --label-column takes a column as the labels, and "
                 "--ignore-column leaves one out"
               : "must be a number");
}

std::string TextTable::place(Index row, Index column) const {
  const std::string name = header().empty() ? "" : header()[static_cast<std::size_t>(column)];
  return "line " + std::to_string(records_.line(record(row))) + ", column " +
         std::to_string(column + 1) + (name.empty() ? "" : " (" + shortened(name, 40) + ")");
}

bool TextTable::is_index(Index column) const {
  if (columns() == 1) return false;
  const std::string name =
      header().empty() ? "" : lower_case(header()[static_cast<std::size_t>(column)]);
  constexpr std::array usual{"id", "index", "row", "#"};
  if (!header().empty()) {
    if (name.starts_with("unnamed: ") || (column == 0 && name.empty())) return true;
    if (column > 0 || std::ranges::count(usual, name) == 0) return false;
    std::set<std::string_view> seen;
    for (Index i = 0; i < rows(); ++i) seen.insert(cell(i, column));
    return std::ssize(seen) == rows();
  }
  const Index first = cell(0, 0) == "0" ? 0 : 1;
  bool counts = column == 0 && rows() >= 5;
  for (Index i = 0; i < rows() && counts; ++i) counts = cell(i, 0) == std::to_string(first + i);
  return counts;
}

}  // namespace trainer
