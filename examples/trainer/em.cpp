// The two methods that model the noise: direction-agnostic EM, and EM on a transition matrix.

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "trainer/em_method.hpp"
#include "trainer/methods.hpp"
#include "trainer/stepped_method.hpp"

namespace trainer {
namespace {

class PlsEm final : public EmMethod<candor::PlsPrior> {
 public:
  using EmMethod::EmMethod;

  [[nodiscard]] std::string status() const override {
    const candor::PlsStatistics statistics = prior().statistics(candor::par);
    std::ostringstream text;
    text << std::fixed << std::setprecision(2) << "  set size " << statistics.set_size
         << "  coverage " << statistics.coverage << "  noise " << statistics.noise_rate;
    return text.str();
  }
};

class TransitionEm final
    : public SteppedMethod<candor::Supervisor<candor::CrossEntropy, candor::TransitionEm>> {
 public:
  using SteppedMethod::SteppedMethod;

  std::optional<NoiseEstimate> estimate_noise() override {
    NoiseEstimate estimate = noise_in_labels();
    // In the warm-up the updater's matrix is the identity, which is no estimate.
    const candor::TransitionEm& updater = composition().updater();
    if (setup().recipe.epochs > updater.options().warm_up_epochs) {
      estimate.transition = candor::TransitionNoise{updater.transition()};
    }
    return estimate;
  }
};

}  // namespace

std::unique_ptr<Method> make_em(const MethodSetup& setup) {
  const auto direction =
      setup.options.direction == "x_to_y" ? candor::Direction::x_to_y : candor::Direction::y_to_x;
  return std::make_unique<PlsEm>(
      setup, candor::direction_agnostic_em(
                 {setup.plain_labels(), setup.classes()}, {.direction = direction},
                 {.warm_up_epochs = warm_up_epochs(setup), .seed = setup.seed}));
}

std::unique_ptr<Method> make_transition_em(const MethodSetup& setup) {
  // The warm-up has to end before the network memorises labels: with the epoch of step 200 at the
  // latest.
  const Index warm_up =
      std::min(warm_up_epochs(setup), 1 + 200 * setup.recipe.batch_size / setup.features.rows());
  return std::make_unique<TransitionEm>(
      setup,
      candor::transition_em({setup.plain_labels(), setup.classes()}, {.warm_up_epochs = warm_up}));
}

}  // namespace trainer
