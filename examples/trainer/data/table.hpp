#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <candor/core/config.hpp>

#include "trainer/data/refuse.hpp"

namespace trainer {

using candor::Index;

/// The most numbers in one file: 8 GiB as floats.
inline constexpr Index max_entries = Index{1} << 31;

/// Results give their own columns names that start so.
inline constexpr std::string_view own_prefix = "candor_";

enum class ColumnKind : std::uint8_t;

/// How a text file was written.
struct Dialect {
  char delimiter = ',';
  char decimal_mark = '.';
  /// Whether it had a byte-order mark, or was not UTF-8.
  bool marks_encoding = false;
};

/// Rows and columns of data, from a file of any format or from memory.
class Table {
 public:
  /// `path` is what messages call it.
  explicit Table(std::filesystem::path path) : path_{std::move(path)} {}
  virtual ~Table() = default;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Index rows() const { return shape_.front(); }
  [[nodiscard]] Index columns() const { return columns_; }
  /// An array's axes. All after the first make up the columns.
  [[nodiscard]] const std::vector<Index>& shape() const { return shape_; }
  /// The columns' names, or none.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  /// Empty without a header.
  [[nodiscard]] std::string name(Index column) const {
    return header_.empty() ? "" : header_[static_cast<std::size_t>(column)];
  }

  /// None if the cell is empty or holds other text.
  [[nodiscard]] virtual std::optional<double> find_number(Index row, Index column) const = 0;
  /// Refuses a cell that holds no number.
  [[nodiscard]] double number(Index row, Index column) const;
  /// Without blanks at its ends.
  [[nodiscard]] virtual std::string text(Index row, Index column) const = 0;
  /// Just as it was given.
  [[nodiscard]] virtual std::string original(Index row, Index column) const {
    return text(row, column);
  }
  [[nodiscard]] virtual std::string original_name(Index column) const { return name(column); }
  /// Where a user finds the cell, such as "line 3, column 2 (age)".
  [[nodiscard]] virtual std::string place(Index row, Index column) const = 0;

  /// The same without the column, such as "line 3".
  [[nodiscard]] std::string place_of_row(Index row) const;

  /// Whether a column is stored as numbers, and not as text. Its gaps are then NaN.
  [[nodiscard]] virtual bool holds_numbers(Index /*column*/) const { return false; }
  [[nodiscard]] virtual bool holds_bytes() const { return false; }
  /// What a column is known to hold, whatever it looks like.
  [[nodiscard]] virtual std::optional<ColumnKind> declared_kind(Index /*column*/) const {
    return {};
  }
  [[nodiscard]] virtual Dialect dialect() const { return {}; }

  /// Whether a column only numbers the rows, as the index that pandas writes does.
  [[nodiscard]] bool is_index(Index column) const;
  /// Whether a column has no name of the user's.
  [[nodiscard]] bool is_unnamed(Index column) const;
  /// Whether an earlier run has added the column.
  [[nodiscard]] bool is_result(Index column) const;

  /// The column with this name in any case.
  [[nodiscard]] std::optional<Index> find_name(const std::string& name) const;
  /// The same, or else the one with this number, from 1 or back from -1 for the user's last.
  [[nodiscard]] std::optional<Index> find_column(const std::string& name) const;
  /// The same, but it refuses a name that is not there, on behalf of `flag`.
  [[nodiscard]] Index column(const std::string& name, const std::string& flag) const;

  [[noreturn]] void refuse(const std::string& problem) const { trainer::refuse(path_, problem); }
  /// "place is value, but rule".
  [[noreturn]] void refuse(Index row, Index column, const std::string& rule) const;
  /// The same for a cell that should hold a number. `advice` follows the rule.
  [[noreturn]] void refuse_text(Index row, Index column, const std::string& advice) const;

 protected:
  void set_shape(std::vector<Index> shape);
  void set_no_rows(Index columns) { shape_ = {0, columns_ = columns}; }
  void set_header(std::vector<std::string> header) { header_ = std::move(header); }

 private:
  std::filesystem::path path_;
  std::vector<Index> shape_;
  Index columns_ = 0;
  std::vector<std::string> header_;
};

using SharedTable = std::shared_ptr<const Table>;

/// The first rows of some columns of a table.
struct TablePart {
  const Table& table;
  std::vector<Index> columns;
  Index rows;
};

/// Refuses labels for another number of rows. `advice` ends the message.
void check_same_rows(const TablePart& labels, const TablePart& features, const std::string& advice);

/// The size of a shape. Refuses an empty one, and one beyond `max_entries`.
Index checked_entries(const std::filesystem::path& path, const std::vector<Index>& shape);

std::string shape_text(const std::vector<Index>& shape);

}  // namespace trainer
