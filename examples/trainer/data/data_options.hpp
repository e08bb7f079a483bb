#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "trainer/data/columns.hpp"
#include "trainer/data/labels.hpp"

namespace trainer {

/// What a user may say of the tables. A column goes by its name or its number.
struct DataOptions {
  /// How many of the training rows to take.
  std::optional<Index> rows{};
  std::string label_column{};
  std::string id_column{};
  std::string group_column{};
  /// For the report.
  std::string caption_column{};
  std::vector<std::string> ignored_columns{};
  /// What to take columns for, whatever they look like.
  std::vector<std::pair<std::string, ColumnKind>> kinds{};
  CellOptions cells{};
  LabelOptions label_options{};
  /// For the ties of a crowd's majority.
  std::uint64_t seed = 0;

  /// Whether to take the training rows' mean from all rows.
  bool centred = false;
  /// Whether the scaling draws in stray cells and heavy tails.
  bool draws_in_tails = false;
  /// If not, all columns but an index are numbers.
  bool finds_kinds = true;
  /// Whether to refuse new rows of another scale than the training rows.
  bool checks_units = true;
  bool wants_pictures = false;
  /// Whether to make the `embeddings` too.
  bool wants_embeddings = false;

  /// A caption may be a file's name that gives the label away, so only a kind makes it a feature.
  [[nodiscard]] bool caption_is_feature() const {
    return std::ranges::any_of(kinds,
                               [&](const auto& kind) { return kind.first == caption_column; });
  }

  /// The columns that have another use than as features, with their flags.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> other_uses() const {
    std::vector<std::pair<std::string, std::string>> uses{{label_column, "--label-column"},
                                                          {group_column, "--group-column"}};
    if (!caption_is_feature()) uses.emplace_back(caption_column, "--caption-column");
    for (const std::string& name : ignored_columns) uses.emplace_back(name, "--ignore-column");
    std::erase_if(uses, [](const auto& use) { return use.first.empty(); });
    return uses;
  }
};

}  // namespace trainer
