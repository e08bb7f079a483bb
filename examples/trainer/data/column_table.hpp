#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include <candor/core/view.hpp>

#include "trainer/data/decimal_mark.hpp"
#include "trainer/data/table.hpp"

namespace trainer {

/// Columns in memory, as a data frame has them.
class ColumnTable final : public Table {
 public:
  /// Numbers with NaN for a gap, which must outlive the table, or texts in UTF-8.
  using Cells = std::variant<candor::VectorView<const double>, candor::VectorView<const float>,
                             candor::VectorView<const std::uint8_t>, std::vector<std::string>>;

  /// `names` is empty, or has one for each column. Refuses columns of different lengths.
  ColumnTable(const std::string& title, std::vector<std::string> names, std::vector<Cells> columns);

  void declare(Index column, ColumnKind kind) { kinds_[column] = kind; }
  /// Takes the columns for the entries of an array with these axes after the first, such as images.
  void set_axes(std::vector<Index> axes);

  [[nodiscard]] std::optional<double> find_number(Index row, Index column) const override;
  [[nodiscard]] std::string text(Index row, Index column) const override;
  [[nodiscard]] std::string original(Index row, Index column) const override;
  [[nodiscard]] std::string place(Index row, Index column) const override;
  [[nodiscard]] bool holds_numbers(Index column) const override {
    return !std::holds_alternative<std::vector<std::string>>(cells(column));
  }
  [[nodiscard]] Dialect dialect() const override { return {.decimal_mark = decimal_.mark}; }
  [[nodiscard]] bool holds_bytes() const override { return holds_bytes_; }
  [[nodiscard]] std::optional<ColumnKind> declared_kind(Index column) const override;

 private:
  [[nodiscard]] const Cells& cells(Index column) const {
    return cells_[static_cast<std::size_t>(column)];
  }

  std::vector<Cells> cells_;
  bool holds_bytes_;
  /// Of the numbers among its texts.
  DecimalMark decimal_{};
  std::map<Index, ColumnKind> kinds_;
};

}  // namespace trainer
