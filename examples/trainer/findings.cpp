#include "trainer/findings.hpp"

#include <algorithm>
#include <array>

#include "trainer/input/cell.hpp"
#include "trainer/output/markup.hpp"

namespace trainer {
namespace {

bool needs_truth_in_sets(const std::string& method) {
  constexpr std::array methods{"proden", "robust-pll", "robust-pll-ensemble", "cc", "evidential"};
  return std::ranges::count(methods, method) > 0;
}

std::string what_predicts(Classifier classifier) {
  if (classifier.pool == nullptr) return "The network predicts new rows.";
  if (classifier.learners.empty()) {
    return "A ridge and a kernel model predict new rows; the network added nothing to them.";
  }
  return "The network predicts new rows together with a ridge and a kernel model, and has " +
         percent(classifier.network_share()) + " of the weight.";
}

}  // namespace

Findings examine(const Outcome& outcome, const Classes& classes) {
  constexpr std::size_t most_warnings = 10;
  Method& method = *outcome.trained;
  if (const auto problem = too_large_to_audit(method.setup().labels.sets)) {
    return {.warnings = {"There are no suspects and no report: " + *problem + '.'}};
  }
  candor::LabelAudit audit = method.audit();
  if (!needs_truth_in_sets(outcome.method)) {
    std::erase(audit.warnings,
               candor::AuditWarning{candor::AuditWarning::Kind::truth_outside_sets});
  }
  // Those on the whole data set come before those on one class.
  std::ranges::sort(audit.warnings, {}, [](auto w) { return std::pair{w.label, w.kind}; });
  Findings findings{
      audit, method.estimate_noise().value_or(NoiseEstimate{audit.transition, audit.noise_rate})};
  for (const candor::AuditWarning& warning : audit.warnings) {
    if (findings.warnings.size() == most_warnings) {
      findings.warnings.push_back("Warnings on further classes: " +
                                  std::to_string(audit.warnings.size() - most_warnings) + '.');
      break;
    }
    findings.warnings.push_back(
        warning.message(warning.label < 0 ? "" : in_quotes(classes.name(warning.label))));
  }
  return findings;
}

Index count_of(const candor::LabelAudit& audit, candor::Verdict::Kind kind) {
  return std::ranges::count(audit.rows, kind, &candor::Verdict::kind);
}

std::vector<std::string> conclusions(const Outcome& outcome, const Findings& findings) {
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
            ". On real data that is usually too low, since mistakes between similar classes "
            "look like overlap."};
  }
  sentences.push_back(what_predicts(outcome.trained->classifier()));
  return sentences;
}

}  // namespace trainer
