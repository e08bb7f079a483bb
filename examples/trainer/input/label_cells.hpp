#pragma once

#include <map>
#include <string>
#include <vector>

#include "trainer/input/labels.hpp"

namespace trainer {

/// Cells that hold labels, with the classes that they name.
class LabelCells {
 public:
  struct Entry {
    Index row;
    Index column;
    Index label;
  };

  LabelCells(const TablePart& source, const LabelOptions& options);

  /// Refuses what is more likely a mistake than a class.
  void check(const LabelOptions& options, std::vector<std::string>& notes) const;

  /// Takes a spelling for no label from now on.
  void drop(const std::string& spelling);

  [[nodiscard]] std::vector<std::string> sorted_spellings() const;

  /// Every label, row by row, as `places` numbers their keys.
  [[nodiscard]] std::vector<Entry> entries(const std::map<std::string, Index>& places) const;
  /// The same as each row's classes.
  [[nodiscard]] std::vector<std::vector<Index>> sets(
      const std::map<std::string, Index>& places) const;

 private:
  struct Class {
    std::string spelling;
    Index first_row;
    Index first_column;
    bool missing = false;
  };

  Index number_of(const std::string& spelling, Index row, Index column);
  [[nodiscard]] bool is_numbered() const;

  const Table& table_;
  Index rows_;
  /// In the order in which they first come, which numbers them.
  std::vector<Class> classes_;
  std::map<std::string, Index> numbers_;
  std::vector<Entry> entries_;
};

/// The place of each spelling, by its key.
std::map<std::string, Index> places_of(const std::vector<std::string>& spellings);

/// Refuses more unlabelled rows than memory holds, and notes how many there are.
void check_unlabelled(const Table& table, Index rows, Index classes,
                      std::vector<std::string>& notes);

}  // namespace trainer
