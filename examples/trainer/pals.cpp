// PALS, with the settings that the trainer chooses for it.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include <candor/cpu/parallel.hpp>
#include <candor/method/pals.hpp>

#include "trainer/methods.hpp"
#include "trainer/mixup_method.hpp"

namespace trainer {
namespace {

/// The paper's 0.25 evens out classes that noise has made unequal, but throws away most of a class
/// that truly is large. So delta rises to 0.75 as the classes' shares of the given labels spread.
double delta_for(const candor::CandidateSets& labels) {
  Eigen::ArrayXd mass = Eigen::ArrayXd::Zero(labels.classes());
  for (Index i = 0; i < labels.samples(); ++i) {
    for (const Index j : labels[i]) mass[j] += 1 / static_cast<double>(labels[i].size());
  }
  const auto used = static_cast<double>((mass > 0).count());
  const double variation = std::sqrt(std::max(used * (mass / mass.sum()).square().sum() - 1, 0.0));
  return std::clamp(2.5 * variation - 0.75, 0.25, 0.75);
}

using PalsSupervisor = candor::Supervisor<candor::CrossEntropy, candor::KnnPseudoLabeller<>>;

PalsSupervisor supervisor_for(const MethodSetup& setup, PalsVariant variant) {
  const candor::CandidateSets& sets = setup.labels.sets;
  const auto& votes = setup.labels.votes;
  candor::KnnPseudoLabellerOptions options{.delta = setup.options.delta, .seed = setup.seed};
  if (!options.delta && !votes) options.delta = delta_for(sets);
  if (!variant.augmentation) options.threshold = 1;
  PalsSupervisor method = votes ? candor::pals(*votes, options) : candor::pals(sets, options);
  if (variant.smoothing) return method;
  return {candor::CrossEntropy{}, method.updater()};
}

class Pals final : public MixupMethod<PalsSupervisor> {
 public:
  using MixupMethod::MixupMethod;

  [[nodiscard]] std::string status() const override {
    std::ostringstream text;
    text << "  delta " << std::fixed << std::setprecision(2) << updater().delta() << "  selected "
         << updater().pseudo_labels().selected << "  augmented " << updater().augmented();
    return text.str();
  }
};

}  // namespace

std::unique_ptr<Method> make_pals(const MethodSetup& setup, PalsVariant variant) {
  return std::make_unique<Pals>(setup, supervisor_for(setup, variant), variant.mixup);
}

}  // namespace trainer
