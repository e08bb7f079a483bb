#pragma once

#include <string>
#include <string_view>

#include "trainer/input/layout.hpp"
#include "trainer/input/records.hpp"
#include "trainer/input/table.hpp"

namespace trainer {

/// CSV, TSV and the like, as people and their programs save them.
class TextTable final : public Table {
 public:
  TextTable(const std::filesystem::path& path, std::string_view text, const Expectation& expected);

  [[nodiscard]] double number(Index row, Index column) const override;
  [[nodiscard]] std::string text(Index row, Index column) const override {
    return std::string{cell(row, column)};
  }
  [[nodiscard]] std::string place(Index row, Index column) const override;
  [[nodiscard]] bool is_index(Index column) const override;

 private:
  [[nodiscard]] Index record(Index row) const {
    return layout_.rows[static_cast<std::size_t>(row)];
  }
  [[nodiscard]] std::string_view cell(Index row, Index column) const {
    return records_.cell(record(row), column);
  }

  void read_header(Index record);
  void check_widths() const;
  [[nodiscard]] char find_decimal_mark(const Expectation& expected) const;

  Records records_;
  Layout layout_;
  char decimal_mark_ = '.';
};

}  // namespace trainer
