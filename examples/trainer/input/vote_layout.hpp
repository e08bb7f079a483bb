#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trainer/input/layout.hpp"

namespace trainer {

/// The columns of a file with a line for each vote.
struct VoteColumns {
  Index row;
  Index annotator;
  Index label;
};

/// None unless the header names all three.
std::optional<VoteColumns> find_vote_columns(const std::vector<std::string>& header);

/// The column that names annotators, and so holds no labels.
std::optional<Index> find_annotator_column(const std::vector<std::string>& header);

/// Of a file of votes for so many rows. In a table of annotators, a line of gaps is a row too.
Layout find_vote_layout(const Records& records, Index rows);

}  // namespace trainer
