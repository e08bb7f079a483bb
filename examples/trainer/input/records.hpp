#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <candor/core/config.hpp>

namespace trainer {

using candor::Index;

/// Delimited text as lines of cells, with quotes as in RFC 4180. docs/design/architecture.md says
/// why no library does this.
class Records {
 public:
  /// Stands for any run of spaces and tabs, as a delimiter.
  static constexpr char spaces = ' ';
  /// A delimiter that leaves each line one cell.
  static constexpr char none = '\n';

  /// Finds the delimiter itself: a tab, a semicolon, a comma, spaces between numbers, or none. With
  /// `bars` it may also be |, which in a file of labels parts candidates.
  Records(const std::filesystem::path& path, std::string_view text, bool bars);

  [[nodiscard]] char delimiter() const { return delimiter_; }

  [[nodiscard]] Index size() const { return std::ssize(records_); }
  [[nodiscard]] Index cells(Index record) const { return at(record).cells; }
  /// Where it starts, from 1.
  [[nodiscard]] Index line(Index record) const { return at(record).line; }
  /// Whether it has only empty cells, and no quotes.
  [[nodiscard]] bool blank(Index record) const { return at(record).blank; }
  /// Without its quotes. It is empty beyond the record's end.
  [[nodiscard]] std::string_view original(Index record, Index column) const;
  /// The same without blanks at its ends.
  [[nodiscard]] std::string_view cell(Index record, Index column) const;

  /// The commonest number of cells, and the share of the records with it, blank ones aside.
  struct Width {
    Index cells = 1;
    double share = 0;
    /// The first record with it.
    Index first = 0;
  };
  [[nodiscard]] Width width() const;

 private:
  struct Record {
    std::size_t first_cell;
    Index cells;
    Index line;
    bool blank;
  };

  Records(std::string_view text, char delimiter, Index most = std::numeric_limits<Index>::max());

  static char find_delimiter(std::string_view text, bool bars);

  [[nodiscard]] const Record& at(Index record) const {
    return records_[static_cast<std::size_t>(record)];
  }
  [[nodiscard]] bool mostly_numbers() const;
  /// Takes a cell from the start of `text`, up to its delimiter.
  void take_cell(std::string_view& text, Index& line);

  char delimiter_;
  std::string characters_;
  std::vector<std::uint32_t> cell_starts_{0};
  std::vector<Record> records_;
  /// The line of a quote that is never closed, or 0.
  Index open_quote_ = 0;
};

}  // namespace trainer
