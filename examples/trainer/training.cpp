#include "trainer/training.hpp"

#include <chrono>
#include <iomanip>
#include <sstream>

#include "trainer/checkpoint_file.hpp"

namespace trainer {
namespace {

constexpr const char* tails_record = "tails_drawn_in";

}  // namespace

std::optional<bool> had_tails_drawn_in(const std::filesystem::path& checkpoint) {
  return CheckpointFile{checkpoint, {}}.has(tails_record);
}

MethodSetup setup_for(const MethodEntry& method, const Features& features, const Labels& labels,
                      const TrainingOptions& options) {
  Recipe recipe = method.recipe(features.rows());
  recipe.epochs = options.epochs.value_or(recipe.epochs);
  return {features, labels, recipe, options.seed, options.method};
}

Outcome train(const MethodEntry& method, const Features& features, const Labels& labels,
              const Features& test_features, const TrainingOptions& options, std::ostream& log) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  Outcome outcome;
  outcome.trained = method.make(setup_for(method, features, labels, options));
  Method& running = *outcome.trained;
  const Index epochs = running.setup().recipe.epochs;
  outcome.method = method.name;
  outcome.seed = options.seed;
  CheckpointFile checkpoint{
      options.checkpoint, [&](const State& state) {
        // auto and consensus train alike, and differ in what predicts.
        state.setting("--method", std::string{method.is_default ? "auto" : method.name});
        if (options.tails_drawn_in) state.setting(tails_record, 1);
        running.keep(state);
        state.list("losses", outcome.losses);
        for (const Measure& measure : running.measures()) {
          state.part("curves").list(measure.name, outcome.curves[measure.name]);
        }
        state.numbers("seconds", outcome.seconds);
      }};
  if (options.resume) {
    log << (checkpoint.read() ? "resuming" : "no checkpoint yet: starting") << " with "
        << outcome.losses.size() << " of " << epochs << " epochs done\n";
  }
  const double earlier_seconds = outcome.seconds;
  for (Index epoch = std::ssize(outcome.losses); epoch < epochs; ++epoch) {
    outcome.losses.push_back(running.train_epoch(epoch));
    std::ostringstream status;
    status << running.status() << std::fixed << std::setprecision(2);
    for (const auto& [name, value] : running.measures()) {
      outcome.curves[name].push_back(value);
      status << "  " << name << ' ' << value;
    }
    outcome.seconds = earlier_seconds + std::chrono::duration<double>{Clock::now() - start}.count();
    if (!options.checkpoint.empty() && (checkpoint.is_due() || epoch + 1 == epochs))
      checkpoint.write();
    log << method.name << "  epoch " << epoch + 1 << '/' << epochs << "  loss " << std::fixed
        << std::setprecision(4) << outcome.losses.back() << status.str() << "  "
        << std::setprecision(1) << outcome.seconds << " s\n"
        << std::flush;
  }
  running.finish();
  outcome.test_predictions = predict(running.classifier(), test_features);
  return outcome;
}

}  // namespace trainer
