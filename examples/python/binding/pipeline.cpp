#include "trainer/pipeline.hpp"

#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "host.hpp"
#include "module.hpp"
#include "tables.hpp"
#include "trainer/data/cell.hpp"
#include "trainer/data/dataset_builder.hpp"
#include "trainer/data/label_cells.hpp"
#include "trainer/data/test_rows.hpp"
#include "trainer/data/vote_columns.hpp"
#include "trainer/model.hpp"
#include "trainer/output/report.hpp"
#include "trainer/progress.hpp"
#include "watch.hpp"

namespace binding {
namespace {

using Folds = std::vector<std::vector<Index>>;

/// Returns `work()`, on the place's threads and without Python's lock. What the pipeline refuses
/// becomes a ValueError.
template <class Work>
auto run_released(const Place& place, Work work) {
  const nb::gil_scoped_release others_may_run;
  // In an arena of its own, the work stays on the calling thread.
  tbb::task_arena arena{place.threads};
  try {
    return arena.execute(work);
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument{error.what()};
  }
}

/// A Python object with a `name` and `score(targets, folds, features)`.
class PythonPredictor final : public trainer::Predictor {
 public:
  PythonPredictor(nb::handle object, Folds folds, const trainer::Features& features)
      : object_{object}, folds_{std::move(folds)}, features_{features} {}

  [[nodiscard]] std::string name() const override {
    const nb::gil_scoped_acquire lock;
    return nb::cast<std::string>(object_.attr("name"));
  }

  void score(const candor::Parallel& /*executor*/, candor::MatrixView<const float> targets,
             candor::MatrixView<float> scores) override {
    const nb::gil_scoped_acquire lock;
    nb::list folds;
    for (const std::vector<Index>& fold : folds_) folds.append(to_numpy(fold));
    const auto result = nb::cast<AnyArray>(object_.attr("score")(
        to_numpy(candor::Matrix<float>{targets}), folds, to_numpy(features_)));
    const auto found = matrix_of<float>("audit", "a predictor's scores", result);
    candor::detail::check_shape("audit", "a predictor's scores", found,
                                {scores.rows(), scores.columns()});
    for (Index i = 0; i < scores.rows(); ++i) {
      for (Index j = 0; j < scores.columns(); ++j) scores(i, j) = found(i, j);
    }
  }

 private:
  nb::handle object_;
  Folds folds_;
  const trainer::Features& features_;
};

/// All that `audit` was given, in types that need no lock of Python's.
struct Request {
  Request(Watch& watch, const Columns& features, const Arguments& a) : table{features.table} {
    a("seed", training.seed)("epochs", training.epochs)("missing", options.cells.missing)(
        "date_order", options.cells.date_order)("probabilities", probabilities)("wants_model",
                                                                                wants_model);
    options.cells.on_progress = trainer::progress_of("a pass over the cells", watch.log());
    options.seed = training.seed;
    options.centred = options.draws_in_tails = true;
    options.wants_pictures = !wants_model;
    classes.names = classes.spellings = a.get<std::vector<std::string>>("classes");
    labels =
        labels_of(Arguments{a.get<nb::dict>("labels")}, std::ssize(classes.names), training.seed);
    for (const auto& [row, label] : a.get<std::vector<std::pair<Index, Index>>>("verified"))
      labels.verified.push_back({row, label});
    if (a.has("answers")) answers = a.get<const Columns*>("answers")->table;
    if (a.has("groups")) groups = a.get<const Columns*>("groups")->table;
    for (const nb::handle predictor : a.get<nb::list>("predictors"))
      predictors.push_back(predictor);
  }

  trainer::Dataset take_dataset() {
    trainer::DatasetBuilder builder{table, options};
    const char* title = labels.crowd ? "annotations" : "y";
    builder.take_labels(title, std::move(labels), classes);
    if (answers) builder.take_answers(*answers);
    if (groups) builder.take_groups({groups, 0});
    return probabilities.is_valid() ? std::move(builder).finish_without_features()
                                    : std::move(builder).finish();
  }

  trainer::Results run(const trainer::Dataset& data, std::ostream& log) const {
    if (probabilities.is_valid())
      return trainer::run_pipeline(data, matrix_of<float>("audit", "probabilities", probabilities),
                                   training.seed);
    if (const auto problem = trainer::too_large_to_audit(data.labels.sets))
      trainer::refuse("y", *problem);
    return trainer::run_pipeline(
        data, trainer::find_method("auto"), training, log, [&](const Folds& folds) {
          trainer::Predictors own;
          for (const nb::handle object : predictors)
            own.push_back(std::make_shared<PythonPredictor>(object, folds, data.features));
          return own;
        });
  }

  trainer::SharedTable table, answers, groups;
  trainer::DataOptions options;
  trainer::TrainingOptions training;
  trainer::Labels labels{candor::CandidateSets{1}};
  trainer::Classes classes;
  AnyArray probabilities;
  std::vector<nb::handle> predictors;
  bool wants_model = false;
};

/// What Python is told of a run.
struct Summary {
  trainer::Findings findings;
  std::vector<std::string> conclusions, notes;
  /// Each row's single given class, or -1.
  std::vector<Index> given;
  /// The report, or else the model.
  std::string file;
};

Summary summary_of(const trainer::Dataset& data, const trainer::Results& results,
                   bool wants_model) {
  Summary summary{results.findings, trainer::label_conclusions(results.findings), {}, {}, {}};
  for (std::string& sentence : trainer::review_conclusions(results.findings))
    summary.conclusions.push_back(std::move(sentence));
  summary.notes = trainer::describe(data.schema.encoding.columns);
  summary.notes.insert(summary.notes.end(), data.notes.begin(), data.notes.end());
  for (Index i = 0; i < data.labels.sets.samples(); ++i) {
    const std::vector<Index> given = data.labels.given(i);
    summary.given.push_back(given.size() == 1 ? given.front() : -1);
  }
  if (wants_model) {
    std::ostringstream file;
    trainer::Model::of(data.schema, results.outcome.trained->classifier()).write(file);
    summary.file = std::move(file).str();
  } else {
    summary.file = trainer::report_html(data, results.outcome, results.findings);
  }
  return summary;
}

nb::dict audit(Watch& watch, const Place& place, const Columns& features, const nb::dict& values) {
  Request request{watch, features, Arguments{values}};
  Summary summary = run_released(place, [&] {
    const trainer::Dataset data = request.take_dataset();
    return summary_of(data, request.run(data, watch.log()), request.wants_model);
  });
  const trainer::Findings& findings = summary.findings;
  nb::dict fields = to_python(findings.audit.value());  // NOLINT(*-optional-access): it throws.
  nb::list annotators;
  for (const candor::AnnotatorQuality& own : findings.annotators)
    annotators.append(nb::make_tuple(own.annotator, own.votes, own.accuracy, own.accuracy_low,
                                     own.accuracy_high));
  nb::list duplicates;
  for (const trainer::DuplicateSet& set : findings.duplicates)
    duplicates.append(to_numpy(set.rows));
  fields["annotators"] = annotators;
  fields["duplicates"] = duplicates;
  fields["noise_rate_interval"] =
      std::pair{findings.review.noise_rate_low, findings.review.noise_rate_high};
  fields["to_review"] = to_numpy(findings.to_review);
  fields["predictors"] = findings.predictors;
  fields["warnings"] = findings.warnings;
  fields["conclusions"] = summary.conclusions;
  fields["notes"] = summary.notes;
  fields["given"] = to_numpy(std::move(summary.given));
  fields["file"] = nb::bytes{summary.file.data(), summary.file.size()};
  return fields;
}

/// A model's networks keep their last batch, so calls take turns.
struct SharedModel {
  explicit SharedModel(const nb::bytes& bytes) {
    std::istringstream file{std::string{bytes.c_str(), bytes.size()}};
    model = trainer::Model::read(file, "the model");
  }

  trainer::Model model;
  std::mutex turn;
};

/// `further(features)` gives the scores of the predictors that Python has added.
nb::object probabilities_of(SharedModel& shared, const Place& place, const Columns& rows,
                            const nb::callable& further) {
  trainer::Dataset data{{}, {candor::CandidateSets{1}}, {}, {}, shared.model.schema};
  const trainer::Classifier classifier = shared.model.classifier();
  run_released(place, [&] {
    // Among scikit-learn's tools, any batch may be far from the usual.
    trainer::add_test_rows(data, rows.table, nullptr, {.checks_units = false},
                           classifier.trees() != nullptr);
  });
  const auto kept = nb::cast<std::vector<AnyArray>>(further(to_numpy(data.test_features)));
  candor::ScoreTables tables;
  for (const AnyArray& scores : kept) {
    tables.push_back(matrix_of<float>("predict", "a predictor's scores", scores));
    candor::detail::check_shape("predict", "a predictor's scores", tables.back(),
                                {rows.table->rows(), classifier.classes()});
  }
  return to_numpy(run_released(place, [&] {
    const std::scoped_lock lock{shared.turn};
    const trainer::Scores scores =
        trainer::score(classifier, data.test_features, data.test_facts.tree_inputs, tables);
    return candor::Matrix<float>{candor::detail::input_matrix(scores.probabilities)};
  }));
}

std::optional<std::tuple<Index, Index, Index>> vote_columns(const std::vector<std::string>& header,
                                                            const std::string& id) {
  const auto found = trainer::find_vote_columns(header, id);
  if (!found) return {};
  return std::tuple{found->row, found->annotator, found->label};
}

void refuse_columns_of_votes(const Columns& labels) {
  trainer::TablePart all{*labels.table, std::vector<Index>(labels.arrays.size()),
                         labels.table->rows()};
  std::iota(all.columns.begin(), all.columns.end(), 0);
  run_released({}, [&] { trainer::refuse_columns_of_votes(all); });
}

}  // namespace

void bind_pipeline(nb::module_& module) {
  nb::class_<Columns>(module, "Columns")
      .def("__init__",
           [](Columns* self, const std::string& title, std::vector<std::string> names,
              const nb::list& columns, const nb::list& kinds, const std::vector<Index>& axes) {
             try {
               new (self) Columns{title, std::move(names), columns, kinds, axes};
             } catch (const nb::builtin_exception&) {
               throw;
             } catch (const std::runtime_error& error) {
               throw std::invalid_argument{error.what()};
             }
           });
  nb::class_<SharedModel>(module, "Model")
      .def(nb::init<const nb::bytes&>())
      .def("probabilities", probabilities_of);
  module.def("audit", audit);
  module.def("looks_missing", trainer::looks_missing);
  module.def("usual_spellings", trainer::usual_spellings);
  module.def("refuse_columns_of_votes", refuse_columns_of_votes);
  module.def("vote_columns", vote_columns);
}

}  // namespace binding
