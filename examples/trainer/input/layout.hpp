#pragma once

#include <optional>
#include <vector>

#include "trainer/input/records.hpp"
#include "trainer/input/table.hpp"

namespace trainer {

/// Which records of a text file are its header and its data. Titles and blank lines are neither.
struct Layout {
  Index columns;
  std::optional<Index> header;
  std::vector<Index> rows;
};

/// Refuses a file whose layout is ambiguous.
Layout find_layout(const std::filesystem::path& path, const Records& records,
                   const Expectation& expected);

}  // namespace trainer
