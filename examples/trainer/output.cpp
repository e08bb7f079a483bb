#include "trainer/output.hpp"

#include <sstream>
#include <system_error>
#include <utility>

#include <candor/cpu/parallel.hpp>
#include <nlohmann/json.hpp>

#include "trainer/pending_file.hpp"

namespace trainer {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_name = "summary.json";
constexpr const char* predictions_name = "test_predictions.csv";
constexpr const char* checkpoint_name = "checkpoint.candor";

std::string predictions_csv(const Outcome& outcome) {
  std::ostringstream csv;
  csv << "row,label,confidence\n";
  Index row = 0;
  for (const auto& [label, confidence] : outcome.test_predictions) {
    csv << row++ << ',' << label << ',' << confidence << '\n';
  }
  return csv.str();
}

std::string summary_json(const Dataset& data, const Outcome& outcome) {
  nlohmann::ordered_json summary{
      {"format", 1},
      {"method", outcome.method},
      {"seed", outcome.seed},
      {"epochs", outcome.losses.size()},
      {"rows", data.features.rows()},
      {"features", data.features.columns()},
      {"classes", data.labels.sets.classes()},
      {"test_rows", data.test_features.rows()},
      {"test_accuracy", nullptr},
      {"seconds", outcome.seconds},
      {"instruction_set", candor::Parallel::instruction_set()},
      {"losses", outcome.losses},
  };
  if (data.test_labels) {
    summary["test_accuracy"] = accuracy(outcome.test_predictions, *data.test_labels);
  }
  if (outcome.noise) {
    const candor::Matrix<double>& matrix = outcome.noise->transition;
    summary["noise_rate"] = outcome.noise->rate;
    for (Index j = 0; j < matrix.rows(); ++j) {
      summary["transition_matrix"].push_back(
          std::vector(&matrix(j, 0), &matrix(j, 0) + matrix.columns()));
    }
  }
  return summary.dump(2) + '\n';
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder) : folder_{std::move(folder)} {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) refuse(folder_, "cannot be made a folder: " + error.message());
  for (const char* name : {summary_name, predictions_name, checkpoint_name}) {
    const PendingFile trial{folder_ / name, "trial"};
    PendingFile::sweep(folder_ / name);
  }
}

fs::path OutputFolder::checkpoint() const { return folder_ / checkpoint_name; }

void OutputFolder::write(const Dataset& data, const Outcome& outcome) const {
  const PendingFile predictions{folder_ / predictions_name, predictions_csv(outcome)};
  const PendingFile summary{folder_ / summary_name, summary_json(data, outcome)};
  predictions.commit();
  summary.commit();
}

}  // namespace trainer
