#include "trainer/training.hpp"

#include <chrono>
#include <iomanip>
#include <sstream>

#include "trainer/checkpoint_file.hpp"
#include "trainer/progress.hpp"

namespace trainer {
namespace {

constexpr const char* tails_record = "tails_drawn_in";
constexpr const char* kinds_record = "kinds_found";

}  // namespace

void agree_on_features(TrainingOptions& training, DataOptions& data) {
  const auto follow = [&](candor::CheckpointReader& in) {
    data.draws_in_tails = data.draws_in_tails && in.has(tails_record);
    data.finds_kinds = data.label_options.merges_case = in.has(kinds_record);
    // Such a run also had more epochs on many rows.
    if (!data.finds_kinds && !training.epochs) training.epochs = in.read<Index>("--epochs");
  };
  if (training.resume) CheckpointFile{training.checkpoint, {}}.peek(follow);
  training.tails_drawn_in = data.draws_in_tails;
  training.kinds_found = data.finds_kinds;
}

MethodSetup setup_for(const MethodEntry& method, const Features& features, const Labels& labels,
                      const TrainingOptions& options) {
  Recipe recipe = method.recipe(features.rows());
  recipe.epochs = options.epochs.value_or(recipe.epochs);
  return {features, labels, recipe, options.seed, options.method};
}

Outcome train(const MethodEntry& method, const Features& features, const Labels& labels,
              const Features& test_features, const TrainingOptions& options, std::ostream& log,
              const TableFacts& table) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  Outcome outcome;
  MethodSetup setup = setup_for(method, features, labels, options);
  setup.table = table;
  setup.log = &log;
  outcome.trained = method.make(setup);
  Method& running = *outcome.trained;
  const Index epochs = running.setup().recipe.epochs;
  outcome.method = method.name;
  outcome.seed = options.seed;
  CheckpointFile checkpoint{
      options.checkpoint, [&](const State& state) {
        // auto and consensus train alike, and differ in what predicts.
        state.setting("--method", std::string{method.is_default ? "auto" : method.name});
        if (options.tails_drawn_in) state.setting(tails_record, 1);
        if (options.kinds_found) state.setting(kinds_record, 1);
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
  const Index first_epoch = std::ssize(outcome.losses);
  const auto first_start = Clock::now();
  auto last_line = first_start;
  for (Index epoch = first_epoch; epoch < epochs; ++epoch) {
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
    // A short run's lines would push what it has said of the data off the screen.
    const bool is_due = epoch == first_epoch || (epochs - 1 - epoch) % (1 + (epochs - 1) / 10) == 0;
    if (!is_due && Clock::now() - last_line < std::chrono::seconds{5}) continue;
    last_line = Clock::now();
    const double left = std::chrono::duration<double>{Clock::now() - first_start}.count() *
                        static_cast<double>(epochs - epoch - 1) /
                        static_cast<double>(epoch + 1 - first_epoch);
    log << method.name << "  epoch " << epoch + 1 << '/' << epochs << "  loss " << std::fixed
        << std::setprecision(4) << outcome.losses.back() << status.str() << "  "
        << std::setprecision(1) << outcome.seconds << " s"
        << (left >= 5 ? ", " + time_left(left) : "") << '\n'
        << std::flush;
  }
  running.finish();
  outcome.test_predictions = predict(running.classifier(), test_features, table.test_tree_inputs);
  return outcome;
}

}  // namespace trainer
