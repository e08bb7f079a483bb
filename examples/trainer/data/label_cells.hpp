#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "trainer/data/labels.hpp"

namespace trainer {

/// For each spelling with its count, the place of the one that it stands for. A few of "heating"
/// among many of "Heating" are slips of that, and any other stands for itself.
std::vector<std::size_t> usual_spellings(const std::vector<std::pair<std::string, Index>>& counted);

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

  /// Every label, row by row, as `places` numbers them.
  [[nodiscard]] std::vector<Entry> entries(const Lookup& places) const;
  /// The same as each row's classes.
  [[nodiscard]] std::vector<std::vector<Index>> sets(const Lookup& places) const;

 private:
  struct Class {
    std::string spelling;
    Index first_row;
    Index first_column;
    Index count = 0;
    bool missing = false;
    /// Whether it counts as another class, from which it differs in its leading zeros or its case.
    bool repeats = false;
  };

  Index number_of(const std::string& spelling, Index row, Index column);
  [[nodiscard]] bool is_numbered() const;
  void merge_padded_numbers();
  void merge_slips_of_case();
  void note_likely_slips(std::vector<std::string>& notes) const;

  const Table& table_;
  Index rows_;
  /// In the order in which they first come, which numbers them.
  std::vector<Class> classes_;
  std::map<std::string, Index> numbers_;
  std::vector<Entry> entries_;
};

/// Refuses more unlabelled rows than memory holds, and notes how many there are.
void check_unlabelled(const Table& table, Index rows, Index classes,
                      std::vector<std::string>& notes);

}  // namespace trainer
