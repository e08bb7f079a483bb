#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "trainer/input/labels.hpp"

namespace trainer {

struct VoteOptions {
  TextOptions text;
  LabelOptions labels;
  /// How many of the rows are taken. The others' votes are left out.
  Index rows;
  /// For the majority's ties.
  std::uint64_t seed;
};

/// From a line for each vote, or a column for each annotator. The labels' sets are the majority.
std::pair<Labels, Classes> read_votes(const std::filesystem::path& path, const Table& features,
                                      const VoteOptions& options, std::vector<std::string>& notes);

}  // namespace trainer
