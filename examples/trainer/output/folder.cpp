#include "trainer/output/folder.hpp"

#include <fstream>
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
constexpr const char* annotators_name = "annotators.csv";
constexpr const char* model_name = "model.candor";
constexpr const char* checkpoint_name = "checkpoint.candor";
constexpr const char* predictions_name = "predictions.csv";

}  // namespace

OutputFolder OutputFolder::for_training(const fs::path& folder, const std::vector<fs::path>& inputs,
                                        const std::vector<fs::path>& answers) {
  OutputFolder result{folder};
  result.try_out({ReviewFiles::to_review_name, ReviewFiles::verified_name}, inputs);
  std::vector<fs::path> all = inputs;
  all.insert(all.end(), answers.begin(), answers.end());
  result.try_out({summary_name, test_predictions_name, suspects_name, report_name, annotators_name,
                  model_name, checkpoint_name},
                 all);
  return result;
}

OutputFolder OutputFolder::for_predicting(const fs::path& folder,
                                          const std::vector<fs::path>& inputs) {
  OutputFolder result{folder};
  result.try_out({predictions_name}, inputs);
  return result;
}

OutputFolder::OutputFolder(fs::path folder) : folder_{std::move(folder)} {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) refuse(folder_, "cannot be made a folder: " + error.message());
}

void OutputFolder::try_out(const std::vector<const char*>& names,
                           const std::vector<fs::path>& inputs) const {
  std::error_code error;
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

std::optional<std::string> OutputFolder::write(const Dataset& data, const Outcome& outcome,
                                               const Findings& findings,
                                               const ReviewFiles& review) const {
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
  if (!findings.annotators.empty())
    files.emplace_back(folder_ / annotators_name, annotators_csv(data, findings));
  const std::string to_review = to_review_csv(data, findings);
  files.emplace_back(folder_ / summary_name,
                     summary_json(data, outcome, findings, ReviewFiles::checksum(to_review)));
  auto note =
      review.replace(to_review, verified_csv(data), to_review_checksum_in(folder_ / summary_name));
  for (const PendingFile& file : files) file.commit();
  // An earlier run's would pass for this one's.
  std::string header;
  std::getline(std::ifstream{folder_ / annotators_name}, header);
  if (findings.annotators.empty() && header == annotators_header)
    fs::remove(folder_ / annotators_name);
  for (const char* name : {suspects_name, report_name}) {
    if (!findings.audit) fs::remove(folder_ / name);
  }
  return note;
}

void OutputFolder::write(const std::vector<Prediction>& predictions, const Classes& classes) const {
  PendingFile{folder_ / predictions_name, predictions_csv(predictions, classes)}.commit();
}

}  // namespace trainer
