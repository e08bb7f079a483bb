#include "trainer/data/column_table.hpp"

#include <algorithm>
#include <utility>

#include "trainer/data/cell.hpp"

namespace trainer {

ColumnTable::ColumnTable(const std::string& title, std::vector<std::string> names,
                         std::vector<Cells> columns)
    : Table{title},
      cells_{std::move(columns)},
      holds_bytes_{std::ranges::all_of(cells_, [](const Cells& own) {
        return std::holds_alternative<candor::VectorView<const std::uint8_t>>(own);
      })} {
  if (!names.empty() && names.size() != cells_.size())
    refuse("needs a name for each column, or for none");
  const auto length = [&](Index j) {
    return std::visit([](const auto& all) { return static_cast<Index>(all.size()); }, cells(j));
  };
  set_shape({cells_.empty() ? 0 : length(0), std::ssize(cells_)});
  set_header(std::move(names));
  for (Index j = 0; j < std::ssize(cells_); ++j) {
    if (length(j) == rows()) continue;
    refuse("column " + std::to_string(j) + " has " + std::to_string(length(j)) +
           " cells, but the first has " + std::to_string(rows()));
  }
  decimal_ = decimal_mark_of(*this);
}

void ColumnTable::set_axes(std::vector<Index> axes) {
  axes.insert(axes.begin(), rows());
  if (checked_entries(path(), axes) != rows() * columns())
    refuse("cannot have the shape " + shape_text(axes));
  set_shape(std::move(axes));
}

std::optional<ColumnKind> ColumnTable::declared_kind(Index column) const {
  const auto found = kinds_.find(column);
  return found == kinds_.end() ? std::nullopt : std::optional{found->second};
}

std::optional<double> ColumnTable::find_number(Index row, Index column) const {
  if (const auto* doubles = std::get_if<0>(&cells(column))) return (*doubles)[row];
  if (const auto* floats = std::get_if<1>(&cells(column))) return (*floats)[row];
  if (const auto* bytes = std::get_if<2>(&cells(column))) return (*bytes)[row];
  const std::string cell = text(row, column);
  const std::optional<double> amount = amount_in(cell, decimal_.mark);
  if (decimal_.doubtful && amount && cell.find(',') != std::string::npos && amount_in(cell, ','))
    refuse(row, column, "its comma may mark decimals or thousands: convert the column to numbers");
  return amount;
}

std::string ColumnTable::text(Index row, Index column) const {
  return std::string{without_apostrophe(trimmed(original(row, column)))};
}

std::string ColumnTable::original(Index row, Index column) const {
  if (holds_numbers(column)) return number_text(number(row, column));
  return std::get<std::vector<std::string>>(cells(column))[static_cast<std::size_t>(row)];
}

std::string ColumnTable::place(Index row, Index column) const {
  return "row " + std::to_string(row) + ", column " +
         (header().empty() ? std::to_string(column) : in_quotes(name(column)));
}

}  // namespace trainer
