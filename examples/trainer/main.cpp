// candor-train: trains a network on noisy labels or candidate sets. See docs/trainer.md.

#include <iomanip>
#include <iostream>
#include <optional>
#include <string>

#include <candor/cpu/parallel.hpp>

#include "trainer/command_line.hpp"
#include "trainer/dataset.hpp"
#include "trainer/methods.hpp"
#include "trainer/output.hpp"
#include "trainer/training.hpp"

namespace trainer {
namespace {

struct Arguments {
  DataFiles files;
  std::optional<std::string> method;
  TrainingOptions training;
  std::filesystem::path out;
};

Arguments parse(CLI::App& app, int argc, char** argv) {
  Arguments arguments;
  const auto add_path = [&](const char* flag, std::filesystem::path& path, const char* help) {
    const auto store = [&path](const std::string& text) { path = text; };
    const auto not_empty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
    return app.add_option_function<std::string>(flag, store, help)
        ->check(not_empty)
        ->type_name("PATH");
  };
  std::string methods;
  for (const MethodEntry& method : all_methods()) methods += std::string{method.name} + ", ";

  DataFiles& files = arguments.files;
  add_path("--features", files.features, "N rows, as .npy or IDX (perhaps gzipped)")->required();
  add_path("--labels", files.labels, "N labels from 0, or N x K candidates or counts of votes")
      ->required();
  CLI::Option* test_features = add_path("--test-features", files.test_features, "Rows to predict");
  add_path("--test-labels", files.test_labels, "Their true labels, for the score only")
      ->needs(test_features);
  app.add_option("--rows", files.rows, "Take the first N training rows")
      ->transform(whole_number(2));
  app.add_option("--method", arguments.method,
                 methods + "by default sr for labels and proden for candidates");
  app.add_option("--epochs", arguments.training.epochs, "By default the method's own number")
      ->transform(whole_number(1));
  app.add_option("--seed", arguments.training.seed, "By default 0")->transform(whole_number(0));
  MethodOptions& own = arguments.training.method;
  app.add_option("--direction", own.direction, "For em: y_to_x (the default) or x_to_y");
  app.add_option("--noise-rate", own.noise_rate,
                 "For co-teaching: the share of wrong labels, by default 0.2");
  app.add_option("--delta", own.delta,
                 "For pals: the quantile, 0 to 1, that sets how many rows a class keeps");
  add_path("--out", arguments.out, "A folder for the summary, the predictions and a checkpoint");
  app.add_flag("--resume", arguments.training.resume,
               "Go on from the checkpoint in --out, if there is one")
      ->needs("--out");
  app.parse(argc, argv);
  return arguments;
}

void check_method_options(const MethodOptions& options, const MethodEntry* method) {
  const auto check = [&](const auto& option, const std::string& flag, const std::string& owner,
                         const std::string& rule, auto valid) {
    if (!option) return;
    if (method == nullptr || method->name != owner) {
      throw CLI::ValidationError{flag + " is for --method " + owner};
    }
    if (!valid(*option)) throw CLI::ValidationError{flag + " must be " + rule};
  };
  check(options.delta, "--delta", "pals", "from 0 to 1", [](double x) { return x >= 0 && x <= 1; });
  check(options.noise_rate, "--noise-rate", "co-teaching", "at least 0 and below 1",
        [](double x) { return x >= 0 && x < 1; });
  check(options.direction, "--direction", "em", "y_to_x or x_to_y",
        [](const std::string& x) { return x == "y_to_x" || x == "x_to_y"; });
}

void run(Arguments arguments) {
  const MethodEntry* chosen = arguments.method ? &find_method(*arguments.method) : nullptr;
  check_method_options(arguments.training.method, chosen);
  const Dataset data = read_dataset(arguments.files);
  std::optional<OutputFolder> folder;
  if (!arguments.out.empty())
    arguments.training.checkpoint = folder.emplace(arguments.out).checkpoint();

  std::cout << data.features.rows() << " rows, " << data.features.columns() << " features, "
            << data.labels.sets.classes() << " classes; " << candor::Parallel::instruction_set()
            << " on " << candor::par.concurrency() << " threads\n";
  if (const Index unused = data.labels.sets.classes() - classes_in_use(data.labels.sets);
      unused > 0) {
    std::cout << "note: no training row has " << unused << " of these classes\n";
  }
  if (data.test_labels && data.test_labels->classes() > data.labels.sets.classes()) {
    std::cout << "note: the test labels go up to " << data.test_labels->classes() - 1
              << ", beyond the training classes\n";
  }
  const Outcome outcome =
      train(chosen != nullptr ? *chosen : default_method(data.labels.sets), data.features,
            data.labels, data.test_features, arguments.training, std::cout);
  if (outcome.noise) {
    std::cout << "estimated noise rate " << std::fixed << std::setprecision(3)
              << outcome.noise->rate << '\n';
  }
  if (data.test_labels) {
    std::cout << "test accuracy " << std::fixed << std::setprecision(2)
              << 100 * accuracy(outcome.test_predictions, *data.test_labels) << "%\n";
  }
  if (folder) {
    folder->write(data, outcome);
    std::cout << "results are in " << arguments.out.string() << '\n';
  }
}

}  // namespace
}  // namespace trainer

int main(int argc, char** argv) {
  return trainer::run_program(
      "candor-train", "Trains a classifier on noisy labels or candidate sets.",
      [&](CLI::App& app) { trainer::run(trainer::parse(app, argc, argv)); });
}
