#include "trainer/input/text_table.hpp"

#include <algorithm>

#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "trainer/data/cell.hpp"
#include "trainer/data/decimal_mark.hpp"

namespace trainer {

TextTable::TextTable(const std::filesystem::path& path, std::string_view text,
                     const Expectation& expected, bool marks_encoding)
    : Table{path},
      records_{path, text, !expected.rows && !expected.layout},
      layout_{expected.layout ? expected.layout(records_) : find_layout(path, records_, expected)},
      dialect_{records_.delimiter(), '.', marks_encoding} {
  if (layout_.rows.empty() && !(expected.layout && layout_.header)) refuse("has no rows of data");
  layout_.rows.empty() ? set_no_rows(layout_.columns)
                       : set_shape({std::ssize(layout_.rows), layout_.columns});
  if (layout_.header) read_header(*layout_.header);
  if (!layout_.ragged) check_widths();
  if (expected.layout) return;
  check_quotes();
  dialect_.decimal_mark = find_decimal_mark(expected);
  check_for_totals();
}

void TextTable::read_header(Index record) {
  std::vector<std::string> names(records_.cells(record) < columns() ? 1 : 0);
  for (Index j = 0; std::ssize(names) < columns(); ++j)
    names.emplace_back(without_apostrophe(records_.cell(record, j)));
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
           (cells < columns() ? " is missing" : " is one too many") +
           (i == layout_.rows.back() && cells == 1 ? "; remove it if it is a footer" : ""));
  }
}

/// Programs that quote nothing may write a cell that starts with a quote, which then takes in whole
/// rows.
void TextTable::check_quotes() const {
  // Prose may have a few commas to a line.
  if (columns() < (dialect_.delimiter == '\t' ? 2 : 6)) return;
  for (Index i = 0; i < rows(); ++i) {
    if (record(i) + 1 < records_.size() &&
        records_.line(record(i) + 1) == records_.line(record(i)) + 1)
      continue;
    for (Index j = 0; j < columns(); ++j) {
      const Index lines = std::ranges::count(cell(i, j), '\n');
      const std::string_view first = cell(i, j).substr(0, cell(i, j).find('\n'));
      if (lines > 0 && std::ranges::count(first, dialect_.delimiter) == columns() - 1 - j &&
          std::ranges::count(cell(i, j), dialect_.delimiter) == lines * (columns() - 1))
        refuse(place(i, j) + " opens a quote that takes in the next " + std::to_string(lines) +
               " rows; save the file with its cells in quotes");
    }
  }
}

void TextTable::check_for_totals() const {
  constexpr std::array words{"total", "totals", "total:", "grand total"};
  for (Index j = 0; j < columns() && columns() > 1 && rows() >= 20; ++j) {
    if (std::ranges::count(words, lower_case(cell(rows() - 1, j))) == 0) continue;
    Index same = 0;
    for (Index i = 0; i < rows(); ++i) same += cell(i, j) == cell(rows() - 1, j) ? 1 : 0;
    if (same == 1) refuse(rows() - 1, j, "a line of totals is no row: remove it");
  }
  if (ends_with_sums())
    refuse(place_of_row(rows() - 1) +
           " has the sums of its columns, but a line of totals is no row: remove it");
}

/// This finds a line of totals in any language.
bool TextTable::ends_with_sums() const {
  const Index last = rows() - 1;
  Index balance = 0;
  for (Index j = 0; j < columns() && last >= 20; ++j) {
    const double total = find_number(last, j).value_or(0);
    if (total == 0) continue;
    double sum = 0;
    Index terms = 0;
    for (Index i = 0; i < last && std::abs(sum) <= 2 * std::abs(total); ++i) {
      const double value = find_number(i, j).value_or(0);
      sum += value;
      terms += value != 0 ? 1 : 0;
    }
    balance += terms >= 20 && std::abs(sum - total) <= 1e-5 * std::abs(total) ? 1 : -1;
  }
  return balance > 0;
}

char TextTable::find_decimal_mark(const Expectation& expected) const {
  if (!expected.text.decimal.empty()) return expected.text.decimal == "comma" ? ',' : '.';
  std::set<Index> named;
  for (const std::string& name : expected.named_columns)
    named.insert(find_column(name).value_or(-1));
  const auto [mark, doubtful] = decimal_mark_of(*this, named);
  if (doubtful) {
    refuse(doubtful->first, doubtful->second,
           "its comma may mark decimals or thousands: pass --decimal comma or --decimal point");
  }
  return mark;
}

std::string TextTable::original_name(Index column) const {
  const std::string_view cell = layout_.header ? records_.original(*layout_.header, column) : "";
  return without_apostrophe(trimmed(cell)) == name(column) ? std::string{cell} : name(column);
}

std::string TextTable::place(Index row, Index column) const {
  const std::string title = name(column);
  return "line " + std::to_string(records_.line(record(row))) + ", column " +
         std::to_string(column + 1) + (title.empty() ? "" : " (" + shortened(title, 40) + ")");
}

}  // namespace trainer
