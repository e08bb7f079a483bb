#pragma once

#include <optional>
#include <string>
#include <vector>

#include <candor/analysis/audit.hpp>

#include "trainer/duplicates.hpp"
#include "trainer/training.hpp"

namespace trainer {

/// What a run has found out about its labels.
struct Findings {
  /// None if the data are too large for one, which a warning then says.
  std::optional<candor::LabelAudit> audit{};
  /// The method's own estimate, if it has one, and else the audit's.
  NoiseEstimate noise{};
  std::vector<std::string> warnings{};
  /// The rows to check next, and what the checked ones show.
  std::vector<Index> to_review{};
  candor::Review review{};
  /// The least accurate first.
  std::vector<candor::AnnotatorQuality> annotators{};
  std::vector<DuplicateSet> duplicates{};
  std::vector<std::string> predictors{};
};

Findings examine(const Outcome& outcome, const Dataset& data);
/// The same for an audit that is made already.
Findings examine(Audit found, const Outcome& outcome, const Dataset& data);

/// How many rows have this verdict.
Index count_of(const candor::LabelAudit& audit, candor::Verdict::Kind kind);

/// What the verified rows changed, in plain sentences. There are none without such rows.
std::vector<std::string> review_conclusions(const Findings& findings);

/// What was found, in plain sentences.
std::vector<std::string> label_conclusions(const Findings& findings);

/// The same, and then what predicts.
std::vector<std::string> conclusions(const Outcome& outcome, const Findings& findings);

}  // namespace trainer
