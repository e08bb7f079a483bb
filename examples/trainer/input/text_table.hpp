#pragma once

#include <string>
#include <string_view>

#include "trainer/data/cell.hpp"
#include "trainer/input/layout.hpp"
#include "trainer/input/open_table.hpp"
#include "trainer/input/records.hpp"

namespace trainer {

/// CSV, TSV and the like, as people and their programs save them.
class TextTable final : public Table {
 public:
  TextTable(const std::filesystem::path& path, std::string_view text, const Expectation& expected,
            bool marks_encoding);

  [[nodiscard]] std::optional<double> find_number(Index row, Index column) const override {
    return amount_in(cell(row, column), dialect_.decimal_mark);
  }
  [[nodiscard]] std::string text(Index row, Index column) const override {
    return std::string{without_apostrophe(cell(row, column))};
  }
  [[nodiscard]] std::string original(Index row, Index column) const override {
    return std::string{records_.original(record(row), column)};
  }
  [[nodiscard]] std::string original_name(Index column) const override;
  [[nodiscard]] std::string place(Index row, Index column) const override;
  [[nodiscard]] Dialect dialect() const override { return dialect_; }

 private:
  [[nodiscard]] Index record(Index row) const {
    return layout_.rows[static_cast<std::size_t>(row)];
  }
  [[nodiscard]] std::string_view cell(Index row, Index column) const {
    return records_.cell(record(row), column);
  }

  void read_header(Index record);
  void check_widths() const;
  void check_quotes() const;
  void check_for_totals() const;
  [[nodiscard]] bool ends_with_sums() const;
  [[nodiscard]] char find_decimal_mark(const Expectation& expected) const;

  Records records_;
  Layout layout_;
  Dialect dialect_;
};

}  // namespace trainer
