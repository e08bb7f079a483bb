#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "candor/core/error.hpp"

namespace candor {

/// A reason to doubt an audit, or a method that was trained on these labels.
struct AuditWarning {
  enum class Kind : std::uint8_t {
    /// Rows have the class `label`, but none of them is fine.
    class_lost,
    /// The class `label` gets another label at least as often as its own. All methods assume that
    /// it does not.
    label_outvoted,
    /// Over 5% of the rows seem to lack their true class, and some have several candidates. PRODEN,
    /// RobustPLL and `ClassifierConsistent` assume that none does.
    truth_outside_sets,
    /// The probabilities predict the labels no better than the classes' sizes do.
    weak_evidence,
    /// The trained network repeats most of the labels that seem wrong.
    labels_memorised,
    /// The labels look noisy, but the classes overlap so much that it may be overlap alone. Their
    /// frequent mix-ups are then only doubtful.
    classes_overlap,
  };

  Kind kind;
  /// The class that it is about, or -1.
  Index label = -1;

  /// A sentence for people, in which the class is called `name`, or else by its number.
  [[nodiscard]] std::string message(std::string_view name = {}) const {
    const std::string which = name.empty() ? std::to_string(label) : std::string{name};
    switch (kind) {
      case Kind::class_lost:
        return "Every row of the class " + which +
               " is in doubt: it is rare, or the features do not tell it from another.";
      case Kind::label_outvoted:
        return "Rows that look like the class " + which +
               " get another label as often as their own, so the two may be mixed up.";
      case Kind::truth_outside_sets:
        return "Many candidate sets seem to miss the true class, which PRODEN, RobustPLL and the "
               "classifier-consistent loss assume never happens.";
      case Kind::weak_evidence:
        return "The features say little about the labels, or there are too few labels to tell, so "
               "wrong ones cannot be found.";
      case Kind::classes_overlap:
        return "The classes overlap too much to tell noise from overlap, so their frequent mix-ups "
               "are not called wrong, and the noise rate may be off either way.";
      case Kind::labels_memorised:
        break;
    }
    return "The network has memorised most of the labels that seem wrong.";
  }

  friend bool operator==(const AuditWarning&, const AuditWarning&) = default;
};

}  // namespace candor
