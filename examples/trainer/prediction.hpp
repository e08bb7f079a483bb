#pragma once

#include <vector>

#include <Eigen/Core>

#include "trainer/classifier.hpp"
#include "trainer/data/dataset.hpp"

namespace trainer {

struct Prediction {
  Index label;
  float confidence;
};

struct Scores {
  Eigen::MatrixXf probabilities;
  std::vector<Prediction> predictions;
};

/// Runs the networks on a batch, in evaluation mode. A row that overflows gets NaN. `further` has
/// the scores of its trees, if it has any, and then those of a client's predictors.
Scores score(Classifier classifier, const Inputs& inputs, const candor::ScoreTables& further = {});

/// The same for all rows, where `further` is the client's alone. A row that overflows is an error.
Scores score(Classifier classifier, const Features& features,
             candor::MatrixView<const float> tree_inputs = {},
             const candor::ScoreTables& further = {});

/// The predictions alone, which take no N x K memory.
std::vector<Prediction> predict(Classifier classifier, const Features& features,
                                candor::MatrixView<const float> tree_inputs = {});

/// The share of the predictions that lie in their row's set of `truth`.
double accuracy(const std::vector<Prediction>& predictions, const candor::CandidateSets& truth);

}  // namespace trainer
