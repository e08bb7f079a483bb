// candor-train: trains a network on noisy labels or candidate sets. See docs/trainer.md.

#include <iostream>
#include <optional>
#include <string>

#include "trainer/arguments.hpp"
#include "trainer/findings.hpp"
#include "trainer/input/cell.hpp"
#include "trainer/model.hpp"
#include "trainer/output/csv.hpp"
#include "trainer/output/folder.hpp"
#include "trainer/output/markup.hpp"

namespace trainer {
namespace {

void print_notes(const Dataset& data, std::ostream& log) {
  for (const std::string& note : data.notes) log << "note: " << one_line(note) << '\n';
}

void print_score(const Dataset& data, const std::vector<Prediction>& predictions,
                 std::ostream& log) {
  if (!data.test_labels) return;
  log << "test accuracy " << fixed(100 * accuracy(predictions, *data.test_labels), 2) << "%\n";
}

void run_training(Arguments arguments) {
  TrainingOptions& training = arguments.training;
  if (!arguments.out.empty()) training.checkpoint = OutputFolder::checkpoint_in(arguments.out);
  // A resumed network needs the scaling that it was trained with.
  if (training.resume && had_tails_drawn_in(training.checkpoint) == false) {
    arguments.files.draws_in_tails = false;
  }
  training.tails_drawn_in = arguments.files.draws_in_tails;
  std::optional<ReviewFiles> review;
  if (!arguments.out.empty()) review.emplace(arguments.out).add_to(arguments.files.verified);
  const Dataset data = read_dataset(arguments.files);
  std::optional<OutputFolder> folder;
  if (review) {
    folder =
        OutputFolder::for_training(arguments.out, arguments.inputs(), arguments.files.verified);
  }
  std::cout << data.features.rows() << " rows, " << data.features.columns() << " features, "
            << data.labels.sets.classes() << " classes ("
            << one_line(listed(data.schema.classes.names)) << "); "
            << candor::Parallel::instruction_set() << " on " << candor::par.concurrency()
            << " threads\n";
  print_notes(data, std::cout);
  const MethodEntry& method = find_method(arguments.method);
  const Labels labels =
      method.is_default ? data.labels : data.labels.corrected(method.name == "pals");
  const Outcome outcome =
      train(method, data.features, labels, data.test_features, training, std::cout);
  const Findings findings = examine(outcome, data);
  for (const std::string& warning : findings.warnings)
    std::cout << "warning: " << one_line(warning) << '\n';
  print_score(data, outcome.test_predictions, std::cout);
  if (folder && review) {
    if (const auto note = folder->write(data, outcome, findings, *review))
      std::cout << "note: " << one_line(*note) << '\n';
  }
  std::cout << '\n';
  for (const std::string& sentence : review_conclusions(findings)) std::cout << sentence << '\n';
  for (const std::string& sentence : conclusions(outcome, findings)) std::cout << sentence << '\n';
  if (folder && !findings.to_review.empty()) {
    std::cout << "For better results, fill in the first answers of "
              << (arguments.out / ReviewFiles::to_review_name).string() << " and run this again.\n";
  }
  if (!folder) {
    std::cout
        << "Nothing was saved. With --out FOLDER you get the suspects, a report and the model.\n";
  } else if (findings.audit) {
    std::cout << "Open " << (arguments.out / "report.html").string() << " to see the top suspects. "
              << (arguments.out / "suspects.csv").string() << " has every row's verdict.\n";
  } else {
    std::cout << "The model and its predictions are in " << arguments.out.string() << ".\n";
  }
}

void run_model(const Arguments& arguments) {
  Model model = Model::read(arguments.model);
  const Dataset data = read_new_rows(arguments.files, model.schema);
  const std::vector<Prediction> predictions = predict(model.classifier(), data.test_features);
  // Without a folder, standard output is the CSV alone.
  std::ostream& log = arguments.out.empty() ? std::cerr : std::cout;
  print_notes(data, log);
  print_score(data, predictions, log);
  if (arguments.out.empty()) {
    if (!(std::cout << predictions_csv(predictions, model.schema.classes) << std::flush)) {
      throw std::runtime_error{"standard output cannot be written"};
    }
    return;
  }
  OutputFolder::for_predicting(arguments.out, arguments.inputs())
      .write(predictions, model.schema.classes);
  log << "results are in " << arguments.out.string() << '\n';
}

}  // namespace
}  // namespace trainer

int main(int argc, char** argv) {
  return trainer::run_program(
      "candor-train",
      "Trains a classifier on noisy labels or candidate sets, and finds the wrong labels.",
      [&](CLI::App& app) {
        const trainer::Arguments arguments = trainer::parse_arguments(app, argc, argv);
        arguments.model.empty() ? trainer::run_training(arguments) : trainer::run_model(arguments);
      });
}
