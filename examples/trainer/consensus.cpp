// The default method, and the audit of any method's labels.

#include <stdexcept>
#include <string>

#include <candor/analysis/audit.hpp>
#include <candor/method/consensus.hpp>

#include "trainer/methods.hpp"
#include "trainer/mixup_method.hpp"
#include "trainer/prediction.hpp"

namespace trainer {
namespace {

/// Calls `use` with the votes, if there are any, and else with the sets.
template <class Use>
auto with_given(const Labels& labels, Use use) {
  return labels.votes ? use(*labels.votes) : use(labels.sets);
}

class Consensus final
    : public MixupMethod<candor::Supervisor<candor::CrossEntropy, candor::Consensus>> {
 public:
  using MixupMethod::MixupMethod;

  [[nodiscard]] std::vector<Measure> measures() const override {
    return {{"memorisation", updater().memorisation()}, {"trust", updater().trust()}};
  }

  candor::LabelAudit audit() override { return candor::audit_labels(candor::par, updater()); }
};

}  // namespace

std::optional<std::string> too_large_to_audit(const candor::CandidateSets& labels) {
  // It keeps K x K numbers, and several tables of N x K.
  constexpr Index most_classes = 2000;
  constexpr Index most_entries = Index{1} << 28;
  if (labels.classes() <= most_classes && labels.samples() * labels.classes() <= most_entries) {
    return {};
  }
  return "there are " + std::to_string(labels.samples()) + " rows of " +
         std::to_string(labels.classes()) + " classes, but the limits are " +
         std::to_string(most_classes) + " classes and " + std::to_string(most_entries) +
         " rows times classes";
}

std::unique_ptr<Method> make_consensus(const MethodSetup& setup) {
  if (const auto problem = too_large_to_audit(setup.labels.sets)) {
    throw std::runtime_error{"for --method auto, " + *problem + "; sr and pals take more"};
  }
  return std::make_unique<Consensus>(setup, with_given(setup.labels, [&](const auto& given) {
                                       return candor::consensus(candor::par, setup.features, given,
                                                                {.seed = setup.seed});
                                     }));
}

candor::LabelAudit Method::audit() {
  const Eigen::MatrixXf trained = score(classifier(), setup_.features).probabilities;
  return with_given(setup_.labels, [&](const auto& given) {
    const auto held_out = candor::held_out_probabilities(candor::par, setup_.features, given);
    return candor::audit_labels(candor::par, held_out, trained, given);
  });
}

}  // namespace trainer
