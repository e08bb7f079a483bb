#pragma once

#include <optional>
#include <string>
#include <vector>

#include <candor/estimation/evidence.hpp>

#include "trainer/data/lookup.hpp"
#include "trainer/data/table.hpp"

namespace trainer {

/// More than this, and the labels are more likely ids or a regression target.
inline constexpr Index max_classes = 100'000;

struct Crowd {
  candor::Annotations annotations;
  /// The annotators' names, by their numbers.
  std::vector<std::string> names;
};

struct Labels {
  /// A plain label is a set of one, and an unlabelled row has every class.
  candor::CandidateSets sets;
  /// How many annotators chose each class, if the file holds a count above 1.
  std::optional<candor::WeightedSets> votes{};
  /// Who gave each vote, if that is known. `sets` is then the majority.
  std::optional<Crowd> crowd{};
  /// In rising order.
  std::vector<candor::VerifiedRow> verified{};

  /// The classes that a verdict is on: a row's set, or those with the most votes. None for an
  /// unlabelled row.
  [[nodiscard]] std::vector<Index> given(Index row) const;

  [[nodiscard]] std::string annotator_name(Index annotator) const {
    return crowd ? candor::VectorView{crowd->names}[annotator] : "";
  }

  [[nodiscard]] candor::Evidence evidence() const;

  /// For a method that takes no evidence: the verified labels in place of the given ones, and a
  /// crowd's votes as counts or as their majority.
  [[nodiscard]] Labels corrected(bool with_counts) const;
};

/// The classes in their order: numbers by size, and names by their bytes or as a header has them.
struct Classes {
  /// As the file of labels first spells each.
  std::vector<std::string> spellings{};
  /// As results call them.
  std::vector<std::string> names{};

  [[nodiscard]] const std::string& name(Index label) const {
    return names[static_cast<std::size_t>(label)];
  }

  /// By their names or their spellings.
  [[nodiscard]] Lookup lookup() const;

  /// Names numbered classes by the lines of a file.
  void rename(const std::filesystem::path& file, const std::vector<std::string>& lines);
};

/// A row's `given` classes by name, joined by |.
std::string given_text(const Labels& labels, const Classes& classes, Index row);

struct LabelOptions {
  /// What marks an unlabelled row, beside an empty cell and ?. Unset, -1, NA and the like are
  /// refused where they could be classes too.
  std::optional<std::string> unlabelled{};
  /// Whether a rare spelling in another case is a slip of the usual one, and no class of its own.
  bool merges_case = true;
};

/// From one column of labels or of sets such as cat|dog, or from a column for each class. It adds
/// to `notes` what the user should know.
std::pair<Labels, Classes> read_labels(const TablePart& source, const LabelOptions& options,
                                       std::vector<std::string>& notes);

/// One true class a row, or nothing if all rows are unlabelled. Classes that training has not seen
/// get numbers beyond its own.
std::optional<candor::CandidateSets> read_true_labels(const TablePart& source,
                                                      const Classes& classes,
                                                      std::vector<std::string>& notes);

}  // namespace trainer
