#pragma once

#include <cstdint>
#include <functional>
#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <Eigen/Core>
#include <candor/analysis/audit.hpp>
#include <candor/core/schedule.hpp>
#include <candor/cpu/parallel.hpp>

#include "trainer/batches.hpp"
#include "trainer/classifier.hpp"
#include "trainer/data/dataset.hpp"

namespace trainer {

struct Recipe {
  OptimizerOptions optimizer;
  Index batch_size = 0;
  Index epochs = 0;
};

/// Settings that only one method has. Unset, that method chooses.
struct MethodOptions {
  std::optional<double> delta{};
  std::optional<std::string> direction{};
  std::optional<double> noise_rate{};
};

/// What a table has beside features and labels. All may be empty.
struct TableFacts {
  /// For boosted trees.
  candor::MatrixView<const float> tree_inputs{};
  candor::MatrixView<const float> test_tree_inputs{};
  std::vector<Index> categorical{};
  std::span<const Index> groups{};
  MakePredictors further{};
};

/// All that it refers to must outlive a method.
struct MethodSetup {
  const Features& features;
  const Labels& labels;
  Recipe recipe;
  std::uint64_t seed = 0;
  MethodOptions options{};
  TableFacts table{};
  /// For notes and progress.
  std::ostream* log = &std::clog;

  [[nodiscard]] Index classes() const { return labels.sets.classes(); }

  /// Throws if a row has several candidates.
  [[nodiscard]] std::vector<Index> plain_labels() const;
};

struct NoiseEstimate {
  /// The chance of each given label (column) for each true class (row).
  candor::TransitionNoise transition;
  /// The share of the labels that are not their row's likeliest class.
  double rate = 0;
};

/// What is known of the labels after training.
struct Audit {
  candor::LabelAudit labels;
  std::vector<Index> to_review;
  std::vector<candor::AnnotatorQuality> annotators;
  /// The rows that may be one record.
  candor::RowGroups copies;
  /// The names of those whose scores were pooled.
  std::vector<std::string> predictors;
};

struct Measure {
  std::string name;
  double value;
};

/// One of the library's compositions, chosen at run time, with the networks that it trains.
class Method {
 public:
  explicit Method(const MethodSetup& setup, std::uint64_t networks = 1);
  virtual ~Method() = default;

  [[nodiscard]] const MethodSetup& setup() const { return setup_; }

  /// Returns the mean loss.
  double train_epoch(Index epoch);

  /// What the last epoch's progress line should say beside the loss.
  [[nodiscard]] virtual std::string status() const { return {}; }

  /// Numbers of the last epoch, for its line and for the curves.
  [[nodiscard]] virtual std::vector<Measure> measures() const { return {}; }

  /// Is called once after the last epoch, before any prediction.
  virtual void finish() {}

  /// What the method has learned about the labels, if it models their noise.
  virtual std::optional<NoiseEstimate> estimate_noise() { return {}; }

  /// Which of the data's given labels are wrong, after training.
  virtual Audit audit(const Dataset& data);

  /// By default the first network, with a softmax.
  virtual Classifier classifier() { return {learners().first(1), Link::softmax}; }

  /// All that the next epoch depends on.
  void keep(const State& state);

 protected:
  /// Trains on a batch, and returns its loss.
  using Step = std::function<double(Ids ids, const Inputs& inputs)>;

  virtual double run_epoch(candor::Progress progress) = 0;

  /// What the method has beside its networks.
  virtual void keep_own(const State& state) = 0;

  [[nodiscard]] std::span<Learner> learners() { return learners_; }
  [[nodiscard]] Learner& learner() { return learners_.front(); }

  /// Every row once, in this epoch's random order.
  [[nodiscard]] std::vector<Index> shuffled_rows() const;

  /// Takes a step on each batch of `order`, and returns the mean loss. A last batch of one row is
  /// dropped, since it cannot be normalised.
  double train_on(Ids order, const Step& step);

  /// A step of `learner`, where `loss(logits, gradient)` writes the gradient and returns the loss.
  template <class Loss>
  double descend(Learner& learner, const Inputs& inputs, Loss loss) {
    const Eigen::MatrixXf& logits = learner.forward(inputs);
    gradient_.resizeLike(logits);
    const double value = loss(logits, gradient_);
    learner.descend(inputs, gradient_);
    return value;
  }

  /// Shows `method` the first network's view of every training row.
  template <class Supervisor>
  void observe_all(Supervisor& method) {
    for_each_batch(setup_.features, [&](Ids ids, const Inputs& inputs) {
      const Eigen::MatrixXf& logits = learner().infer(inputs);
      if (!logits.allFinite()) overflowed();
      method.observe(candor::par, ids, learner().network().features(), logits);
    });
  }

  /// From the predictions for the training rows.
  NoiseEstimate noise_in_labels();

 private:
  [[noreturn]] void overflowed() const;

  MethodSetup setup_;
  std::vector<Learner> learners_;
  Eigen::MatrixXf gradient_;
  Index epoch_ = 0;
};

}  // namespace trainer
