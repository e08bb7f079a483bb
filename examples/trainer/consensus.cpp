// The default method, and the audit of any method's labels.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include <candor/analysis/audit.hpp>
#include <candor/method/consensus.hpp>

#include "trainer/methods.hpp"
#include "trainer/mixup_method.hpp"
#include "trainer/prediction.hpp"
#include "trainer/progress.hpp"

namespace trainer {
namespace {

/// What the predictors find before any network is trained.
struct HeldOut {
  candor::EvidenceFit fit;
  candor::RowGroups copies;
  std::shared_ptr<Trees> trees;
  std::vector<std::string> names;
};

HeldOut fit_predictors(const MethodSetup& setup, const Features& features, const Labels& labels) {
  if (const auto problem = too_large_to_audit(labels.sets)) {
    throw std::runtime_error{"for the default method, " + *problem + "; sr and pals take more"};
  }
  std::ostream& log = *setup.log;
  const candor::HeldOutOptions options{.seed = setup.seed,
                                       .on_progress = progress_of("held-out predictors", log)};
  candor::AutoIndex index{{.on_progress = progress_of("nearest rows", log)}};
  const candor::Evidence evidence = labels.evidence();
  const TableFacts& table = setup.table;
  auto rows =
      candor::prepare_points(candor::par, features, evidence.shares(),
                             {{table.groups.begin(), table.groups.end()}, setup.seed}, index);
  candor::RowGroups copies = rows.copies;
  // Further predictors have dense tables.
  const bool has_room = !has_too_many_classes(labels.sets);
  std::shared_ptr<Trees> trees;
  // A round has a tree for each class.
  constexpr Index most_classes = 100;
  if (table.tree_inputs.rows() > 0 && setup.classes() <= most_classes && has_room)
    trees = make_trees(table.tree_inputs, table.categorical, rows.groups, setup.seed, log);
  Predictors further;
  if (table.further) further = table.further(candor::detail::folds_of(rows.groups, setup.seed));
  if (!further.empty() && !has_room) {
    throw std::runtime_error{
        "predictors of your own take at most 2000 classes, and 2^28 rows times classes"};
  }
  if (trees) further.insert(further.begin(), trees);
  std::vector<std::string> names{"ridge", "kernel ridge", "neighbours"};
  for (const auto& predictor : further) names.push_back(predictor->name());
  return {candor::fit_evidence(candor::par, std::move(rows), evidence, options, index, further),
          std::move(copies), trees, std::move(names)};
}

/// The library's default, on one network that also predicts.
class Consensus : public MixupMethod<candor::Supervisor<candor::CrossEntropy, candor::Consensus>> {
 public:
  Consensus(const MethodSetup& setup, const HeldOut& found)
      : MixupMethod{setup,
                    {candor::CrossEntropy{}, candor::Consensus{found.fit, {.seed = setup.seed}}}},
        to_review_{found.fit.to_review()},
        annotators_{found.fit.annotators},
        copies_{found.copies},
        predictors_{found.names} {}

  [[nodiscard]] std::vector<Measure> measures() const override {
    return {{"memorisation", updater().memorisation()}, {"trust", updater().trust()}};
  }

  Audit audit(const Dataset& /*data*/) override {
    Audit found{candor::audit_labels(candor::par, updater()), to_review_, annotators_, copies_,
                predictors_};
    if (updater().trust() > 0) found.predictors.emplace_back("network");
    return found;
  }

 private:
  std::vector<Index> to_review_;
  std::vector<candor::AnnotatorQuality> annotators_;
  candor::RowGroups copies_;
  std::vector<std::string> predictors_;
};

/// The same training. The pool and the network then predict as far as each helps.
class Auto final : public Consensus {
 public:
  Auto(const MethodSetup& setup, HeldOut found)
      : Consensus{setup, found},
        held_out_{std::move(found.fit.classifier_probabilities)},
        shortlists_{std::move(found.fit.shortlists)},
        pool_{std::move(found.fit.classifier)} {
    if (found.trees && pool_.classifier.further_weights().front() > 0)
      pool_.trees = std::move(found.trees);
  }

  void finish() override {
    pool_.weights = updater().weights_beside(candor::par, held_out_, shortlists_);
    // A part with so little say is not worth its place in the model.
    constexpr double least_ratio = 0.02;
    if (pool_.weights[1] <= least_ratio * pool_.weights[0]) {
      pool_.weights = {1, 0};
    } else if (pool_.weights[0] <= least_ratio * pool_.weights[1]) {
      pool_.weights = {0, 1};
    }
  }

  Classifier classifier() override {
    return {learners().first(pool_.weights[1] > 0 ? 1 : 0), Link::softmax,
            pool_.weights[0] > 0 ? &pool_ : nullptr};
  }

 private:
  candor::Matrix<float> held_out_;
  candor::Matrix<std::int32_t> shortlists_;
  WeightedPool pool_;
};

}  // namespace

bool has_too_many_classes(const candor::CandidateSets& labels) {
  return candor::detail::are_too_many_classes(labels.samples(), labels.classes());
}

std::optional<std::string> too_large_to_audit(const candor::CandidateSets& labels) {
  if (!has_too_many_classes(labels)) return {};
  const candor::LabelShares shares{labels};
  if (candor::detail::list_length(shares, candor::detail::classes_to_train) > 0) return {};
  const std::string rows = std::to_string(labels.samples()) + " rows";
  const std::string classes = std::to_string(labels.classes()) + " classes";
  if (labels.classes() <= candor::detail::few_classes)
    return "there are " + rows + " of " + classes + ", but the limit is 2^28 rows times classes";
  return "a row has " + std::to_string(shares.largest_set()) + " of the " + classes +
         " as candidates, which is too many for " + rows;
}

std::unique_ptr<Method> make_auto(const MethodSetup& setup) {
  return std::make_unique<Auto>(setup, fit_predictors(setup, setup.features, setup.labels));
}

std::unique_ptr<Method> make_consensus(const MethodSetup& setup) {
  return std::make_unique<Consensus>(setup, fit_predictors(setup, setup.features, setup.labels));
}

Audit Method::audit(const Dataset& data) {
  const auto [fit, copies, trees, names] =
      fit_predictors(setup_, data.embeddings ? *data.embeddings : data.features, data.labels);
  // Beside votes and verified rows, a network that has seen only the labels has no say.
  // With too many classes, there is no room for its probabilities.
  if (!fit.labels_only() || has_too_many_classes(data.labels.sets))
    return {candor::audit_labels(candor::par, fit), fit.to_review(), fit.annotators, copies, names};
  return {candor::audit_labels(candor::par, fit.dense(candor::par, fit.probabilities),
                               score(classifier(), setup_.features).probabilities, fit.given),
          fit.to_review(), fit.annotators, copies, names};
}

Audit audit_by(candor::MatrixView<const float> probabilities, const Dataset& data,
               std::uint64_t seed) {
  const auto weighed = candor::weigh_evidence(candor::par, probabilities, data.labels.evidence(),
                                              {data.groups, seed});
  return {candor::audit_labels(candor::par, weighed),
          weighed.to_review(),
          weighed.annotators,
          {},
          {"probabilities"}};
}

}  // namespace trainer
