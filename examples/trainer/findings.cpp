#include "trainer/findings.hpp"

#include <algorithm>
#include <array>

#include "trainer/data/cell.hpp"
#include "trainer/output/markup.hpp"

namespace trainer {
namespace {

bool needs_truth_in_sets(const std::string& method) {
  constexpr std::array methods{"proden", "robust-pll", "robust-pll-ensemble", "cc", "evidential"};
  return std::ranges::count(methods, method) > 0;
}

std::string what_predicts(Classifier classifier) {
  if (classifier.pool == nullptr) return "The network predicts new rows.";
  const std::string pool = std::string{"ridge and a kernel model"} +
                           (classifier.trees() != nullptr ? " and boosted trees" : "");
  if (classifier.learners.empty())
    return "A " + pool + " predict new rows; the network added nothing to them.";
  return "The network predicts new rows together with a " + pool + ", and has " +
         percent(classifier.network_share()) + " of the weight.";
}

/// Without an audit, the order is a plain random one.
Findings review_alone(const candor::Evidence& evidence, std::uint64_t seed) {
  const candor::ReviewOrder order{evidence.given(seed), seed};
  return {.to_review = order.without(evidence.verified()), .review = order.review(evidence, seed)};
}

}  // namespace

Findings examine(const Outcome& outcome, const Dataset& data) {
  if (const auto problem = too_large_to_audit(data.labels.sets)) {
    Findings findings = review_alone(data.labels.evidence(), outcome.seed);
    findings.warnings = data.warnings;
    findings.warnings.push_back("There are no suspects and no report: " + *problem + '.');
    return findings;
  }
  return examine(outcome.trained->audit(data), outcome, data);
}

Findings examine(Audit found, const Outcome& outcome, const Dataset& data) {
  constexpr std::size_t most_warnings = 10;
  auto& [audit, to_review, annotators, copies, predictors] = found;
  if (!needs_truth_in_sets(outcome.method)) {
    std::erase(audit.warnings,
               candor::AuditWarning{candor::AuditWarning::Kind::truth_outside_sets});
  }
  // Those on the whole data set come before those on one class.
  std::ranges::sort(audit.warnings, {}, [](auto w) { return std::pair{w.label, w.kind}; });
  std::ranges::sort(annotators, {},
                    [](const auto& a) { return std::pair{a.accuracy, a.annotator}; });
  const NoiseEstimate audited{audit.noise, audit.noise_rate};
  const bool knows_more = data.labels.crowd || !data.labels.verified.empty();
  Findings findings{audit,
                    knows_more || !outcome.trained || has_too_many_classes(data.labels.sets)
                        ? audited
                        : outcome.trained->estimate_noise().value_or(audited),
                    {},
                    std::move(to_review),
                    audit.review,
                    std::move(annotators),
                    outcome.trained ? find_duplicates(data, copies) : std::vector<DuplicateSet>{},
                    std::move(predictors)};
  for (const candor::AuditWarning& warning : audit.warnings) {
    if (findings.warnings.size() == most_warnings) {
      findings.warnings.push_back("Warnings on further classes: " +
                                  std::to_string(audit.warnings.size() - most_warnings) + '.');
      break;
    }
    findings.warnings.push_back(warning.message(
        warning.label < 0 ? "" : in_quotes(data.schema.classes.name(warning.label))));
  }
  findings.warnings.insert(findings.warnings.begin(), data.warnings.begin(), data.warnings.end());
  return findings;
}

Index count_of(const candor::LabelAudit& audit, candor::Verdict::Kind kind) {
  return std::ranges::count(audit.rows, kind, &candor::Verdict::kind);
}

std::vector<std::string> review_conclusions(const Findings& findings) {
  using std::to_string;
  const candor::Review& review = findings.review;
  if (review.verified == 0) return {};
  std::vector<std::string> sentences{"Verified rows: " + to_string(review.verified) +
                                     ", of which " + to_string(review.wrong) +
                                     " had a wrong label."};
  if (findings.audit) {
    sentences.push_back("Together they change the likeliest class of " + to_string(review.changed) +
                        " other rows, and the estimated noise rate from " +
                        percent(review.earlier_noise_rate) + " to " + percent(findings.noise.rate) +
                        '.');
  }
  if (review.noise_rate_low && review.noise_rate_high) {
    sentences.push_back(
        "The first " + to_string(review.sampled) +
        " labelled rows of the review order are a random sample: with 90% confidence, " +
        percent(*review.noise_rate_low) + " to " + percent(*review.noise_rate_high) +
        " of the given labels are wrong.");
  } else {
    sentences.emplace_back(
        "The noise rate has no interval. That takes at least the first 5 rows to review, "
        "without a gap and with the same seed.");
  }
  return sentences;
}

std::vector<std::string> label_conclusions(const Findings& findings) {
  using enum candor::Verdict::Kind;
  std::vector<std::string> sentences;
  if (const auto& audit = findings.audit) {
    const auto labels = [&](candor::Verdict::Kind kind, double share) {
      const Index count = count_of(*audit, kind);
      return std::to_string(count) + " (" + percent(share) + (count == 1 ? ") is " : ") are ");
    };
    sentences = {
        "Of the labels, " + labels(wrong, audit->wrong_share) +
            "wrong with little doubt, and another " + labels(doubtful, audit->doubtful_share) +
            "doubtful and worth a look.",
        "The estimated noise rate is " + percent(findings.noise.rate) +
            (findings.review.noise_rate_low
                 ? "."
                 : ". On real data that is usually too low, since mistakes between similar classes "
                   "look like overlap.")};
  }
  Index conflicting = 0;
  Index tested = 0;
  for (const DuplicateSet& set : findings.duplicates) {
    conflicting += set.conflicts ? std::ssize(set.rows) : 0;
    tested += std::ssize(set.test_rows);
  }
  if (conflicting > 0)
    sentences.push_back("Rows that have a copy or a near copy with another label: " +
                        std::to_string(conflicting) + '.');
  if (tested > 0)
    sentences.push_back(
        "Test rows that also stand among the training rows: " + std::to_string(tested) + '.');
  return sentences;
}

std::vector<std::string> conclusions(const Outcome& outcome, const Findings& findings) {
  std::vector<std::string> sentences = label_conclusions(findings);
  if (outcome.trained) sentences.push_back(what_predicts(outcome.trained->classifier()));
  return sentences;
}

}  // namespace trainer
