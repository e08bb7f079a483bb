#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <candor/core/config.hpp>

#include "trainer/input/input_file.hpp"

namespace trainer {

using candor::Index;

/// The most numbers in one file: 8 GiB as floats.
inline constexpr Index max_entries = Index{1} << 31;

/// A file of any format, as rows and columns of data.
class Table {
 public:
  explicit Table(std::filesystem::path path) : path_{std::move(path)} {}
  virtual ~Table() = default;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Index rows() const { return shape_.front(); }
  [[nodiscard]] Index columns() const { return columns_; }
  /// An array's axes. All after the first make up the columns.
  [[nodiscard]] const std::vector<Index>& shape() const { return shape_; }
  /// The columns' names, or none.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }

  /// Refuses a cell that holds no number.
  [[nodiscard]] virtual double number(Index row, Index column) const = 0;
  [[nodiscard]] virtual std::string text(Index row, Index column) const = 0;
  /// Where a user finds the cell, such as "line 3, column 2 (age)".
  [[nodiscard]] virtual std::string place(Index row, Index column) const = 0;

  [[nodiscard]] virtual bool holds_bytes() const { return false; }
  /// Whether a column only numbers the rows, as the index that pandas writes does.
  [[nodiscard]] virtual bool is_index(Index /*column*/) const { return false; }

  /// The column with this name in any case; or else with this number, from 1 or back from -1.
  [[nodiscard]] std::optional<Index> find_column(const std::string& name) const;
  /// The same, but it refuses a name that is not there, on behalf of `flag`.
  [[nodiscard]] Index column(const std::string& name, const std::string& flag) const;

  [[noreturn]] void refuse(const std::string& problem) const { trainer::refuse(path_, problem); }
  /// "place is value, but rule".
  [[noreturn]] void refuse(Index row, Index column, const std::string& rule) const;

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

/// What a user may say of text files.
struct TextOptions {
  /// As iconv names it. By default UTF-8, or UTF-16 after its byte-order mark.
  std::string encoding{};
  /// "point" or "comma". By default the file has to show which.
  std::string decimal{};
};

class Records;
struct Layout;

/// What the reader of a file knows beforehand.
struct Expectation {
  /// The variables to look for in a .mat file, in this order.
  std::vector<std::string> variables{};
  /// For labels: how many rows the features have. It settles what else would be ambiguous.
  std::optional<Index> rows{};
  /// Columns that need not hold numbers.
  std::vector<std::string> named_columns{};
  TextOptions text{};
  /// For a text file that holds no features: finds its header and its rows, of which there may be
  /// none.
  std::function<Layout(const Records&)> layout{};
};

/// Opens a .npy, IDX, .mat or text file, as its first bytes say. A .mat file's name may have a
/// colon and a variable after it.
std::unique_ptr<Table> open_table(const std::filesystem::path& path,
                                  const Expectation& expected = {});

/// The file that `open_table` reads for this name.
std::filesystem::path file_of(const std::filesystem::path& path);

/// The size of a shape. Refuses an empty one, and one beyond `max_entries`.
Index checked_entries(const std::filesystem::path& path, const std::vector<Index>& shape);

std::string shape_text(const std::vector<Index>& shape);

}  // namespace trainer
