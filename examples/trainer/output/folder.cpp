#include "trainer/output/folder.hpp"

#include <list>
#include <system_error>
#include <utility>

#include "trainer/model.hpp"
#include "trainer/output/csv.hpp"
#include "trainer/output/pending_file.hpp"
#include "trainer/output/report.hpp"
#include "trainer/output/summary.hpp"

namespace trainer {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_name = "summary.json";
constexpr const char* test_predictions_name = "test_predictions.csv";
constexpr const char* suspects_name = "suspects.csv";
constexpr const char* report_name = "report.html";
constexpr const char* model_name = "model.candor";
constexpr const char* checkpoint_name = "checkpoint.candor";
constexpr const char* predictions_name = "predictions.csv";

}  // namespace

OutputFolder OutputFolder::for_training(const fs::path& folder,
                                        const std::vector<fs::path>& inputs) {
  return {folder,
          {summary_name, test_predictions_name, suspects_name, report_name, model_name,
           checkpoint_name},
          inputs};
}

OutputFolder OutputFolder::for_predicting(const fs::path& folder,
                                          const std::vector<fs::path>& inputs) {
  return {folder, {predictions_name}, inputs};
}

OutputFolder::OutputFolder(fs::path folder, const std::vector<const char*>& names,
                           const std::vector<fs::path>& inputs)
    : folder_{std::move(folder)} {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) refuse(folder_, "cannot be made a folder: " + error.message());
  for (const char* name : names) {
    for (const fs::path& input : inputs) {
      if (fs::equivalent(file_of(input), folder_ / name, error)) {
        refuse(input, "is an input, but a result would replace it; choose another --out");
      }
    }
    const PendingFile trial{folder_ / name, "trial"};
    PendingFile::sweep(folder_ / name);
  }
}

fs::path OutputFolder::checkpoint_in(const fs::path& folder) { return folder / checkpoint_name; }

void OutputFolder::write(const Dataset& data, const Outcome& outcome,
                         const Findings& findings) const {
  const auto [learners, link, pool] = outcome.trained->classifier();
  Model model{data.schema, link, {learners.begin(), learners.end()}};
  if (pool != nullptr) model.pool = *pool;
  std::list<PendingFile> files;
  files.emplace_back(folder_ / model_name, [&](std::ostream& file) { model.write(file); });
  files.emplace_back(folder_ / test_predictions_name,
                     predictions_csv(outcome.test_predictions, data.schema.classes));
  if (findings.audit) {
    files.emplace_back(folder_ / suspects_name, suspects_csv(data, *findings.audit));
    files.emplace_back(folder_ / report_name, report_html(data, outcome, findings));
  }
  files.emplace_back(folder_ / summary_name, summary_json(data, outcome, findings));
  for (const PendingFile& file : files) file.commit();
  if (findings.audit) return;
  // An earlier run's would pass for this one's.
  for (const char* name : {suspects_name, report_name}) fs::remove(folder_ / name);
}

void OutputFolder::write(const std::vector<Prediction>& predictions, const Classes& classes) const {
  PendingFile{folder_ / predictions_name, predictions_csv(predictions, classes)}.commit();
}

}  // namespace trainer
