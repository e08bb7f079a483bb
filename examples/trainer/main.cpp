// candor-train: trains a network on noisy labels or candidate sets. See docs/reference/trainer.md.

#include <iostream>
#include <optional>
#include <span>
#include <sstream>
#include <string>

#include "trainer/arguments.hpp"
#include "trainer/data/cell.hpp"
#include "trainer/model.hpp"
#include "trainer/output/csv.hpp"
#include "trainer/output/folder.hpp"
#include "trainer/output/folder_lock.hpp"
#include "trainer/output/markup.hpp"
#include "trainer/pipeline.hpp"
#include "trainer/progress.hpp"

namespace trainer {
namespace {

void print_lines(const char* start, std::span<const std::string> lines, std::ostream& log) {
  for (const std::string& line : lines) log << start << one_line(line) << '\n';
}

void print_score(const Dataset& data, const std::vector<Prediction>& predictions,
                 std::ostream& log) {
  if (!data.test_labels) return;
  log << "test accuracy " << fixed(100 * accuracy(predictions, *data.test_labels), 2) << "%\n";
}

void print_data(const Dataset& data) {
  std::cout << data.features.rows() << " rows, " << data.features.columns() << " features, "
            << data.labels.sets.classes() << " classes ("
            << one_line(listed(data.schema.classes.names)) << "); "
            << candor::Parallel::instruction_set() << " on " << candor::par.concurrency()
            << " threads\n";
  for (const std::string& line : describe(data.schema.encoding.columns))
    std::cout << "  " << one_line(line) << '\n';
  print_lines("note: ", data.notes, std::cout);
  print_lines("warning: ", data.warnings, std::cout);
  std::cout << std::flush;
}

void print_next_steps(const std::filesystem::path& out, const Findings& findings) {
  if (out.empty()) {
    std::cout << "Nothing was saved. With --out FOLDER you get the cleaned table, a report and the "
                 "model.\n";
  } else if (findings.audit) {
    const std::string report = (out / "report.html").string();
    std::cout
        << (findings.review.verified == 0
                ? "For better results, review some rows in " + report +
                      ", and run this again with --verified.\n"
                : "The next rows to review are in " + report +
                      ". You can stop once a round hardly changes the number of wrong labels.\n")
        << (out / "cleaned.csv").string() << " is your table with the wrong labels corrected. "
        << (out / "suspects.csv").string() << " has every row's verdict.\n";
  } else {
    std::cout << "The model and its predictions are in " << out.string() << ".\n";
  }
}

void run_training(Arguments arguments) {
  std::optional<ReviewFiles> review;
  if (!arguments.out.empty()) {
    arguments.training.checkpoint = OutputFolder::checkpoint_in(arguments.out);
    review.emplace(arguments.out).add_to(arguments.files.verified);
  }
  arguments.files.cells.on_progress = progress_of("a pass over the cells", std::cout);
  agree_on_features(arguments.training, arguments.files);
  const Dataset data = read_dataset(arguments.files);
  std::optional<OutputFolder> folder;
  if (review)
    folder =
        OutputFolder::for_training(arguments.out, arguments.inputs(), arguments.files.verified);
  print_data(data);
  const auto [labels, outcome, findings] =
      run_pipeline(data, find_method(arguments.method), arguments.training, std::cout);
  // Those on the data come first, and have been shown.
  print_lines("warning: ", std::span{findings.warnings}.subspan(data.warnings.size()), std::cout);
  print_score(data, outcome.test_predictions, std::cout);
  if (folder && review)
    print_lines("note: ", folder->write(data, outcome, findings, *review, arguments.raw_cells),
                std::cout);
  std::cout << '\n';
  print_lines("", review_conclusions(findings), std::cout);
  print_lines("", conclusions(outcome, findings), std::cout);
  print_next_steps(arguments.out, findings);
}

Model read_model(const std::filesystem::path& path) {
  std::istringstream file{InputFile{path}.read_rest(4 * max_entries, "a model")};
  return Model::read(file, path);
}

void run_model(const Arguments& arguments) {
  Model model = read_model(arguments.model);
  const Dataset data =
      read_new_rows(arguments.files, model.schema, model.classifier().trees() != nullptr);
  const std::vector<Prediction> predictions =
      predict(model.classifier(), data.test_features, data.test_facts.tree_inputs);
  // Without a folder, standard output is the CSV alone.
  std::ostream& log = arguments.out.empty() ? std::cerr : std::cout;
  print_lines("note: ", data.notes, log);
  print_score(data, predictions, log);
  if (arguments.out.empty()) {
    if (!(std::cout << predictions_csv(predictions, data) << std::flush)) {
      throw std::runtime_error{"standard output cannot be written"};
    }
    return;
  }
  OutputFolder::for_predicting(arguments.out, arguments.inputs()).write(predictions, data);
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
        std::optional<trainer::FolderLock> lock;
        if (!arguments.out.empty()) lock.emplace(arguments.out);
        arguments.model.empty() ? trainer::run_training(arguments) : trainer::run_model(arguments);
      });
}
