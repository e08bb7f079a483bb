#include "trainer/findings.hpp"

#include <algorithm>
#include <array>

#include "trainer/input/cell.hpp"

namespace trainer {
namespace {

bool needs_truth_in_sets(const std::string& method) {
  constexpr std::array methods{"proden", "robust-pll", "robust-pll-ensemble", "cc", "evidential"};
  return std::ranges::count(methods, method) > 0;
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

}  // namespace trainer
