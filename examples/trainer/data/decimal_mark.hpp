#pragma once

#include <optional>
#include <set>
#include <utility>

#include "trainer/data/table.hpp"

namespace trainer {

struct DecimalMark {
  char mark = '.';
  /// The row and the column of a cell such as 1,200, if no other shows what its comma marks.
  std::optional<std::pair<Index, Index>> doubtful{};
};

/// The mark that most of the numbers show, in the columns of text that are not `skipped`.
DecimalMark decimal_mark_of(const Table& table, const std::set<Index>& skipped = {});

}  // namespace trainer
