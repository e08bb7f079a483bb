#include "trainer/prediction.hpp"

#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include <candor/analysis/opinions.hpp>
#include <candor/loss/cross_entropy.hpp>
#include <candor/loss/evidential.hpp>
#include <candor/loss/probabilities.hpp>
#include <candor/loss/sparse.hpp>

#include "trainer/batches.hpp"

namespace trainer {
namespace {

void apply_link(Link link, std::span<const Eigen::MatrixXf> logits, Eigen::MatrixXf& output) {
  using namespace candor;
  if (logits.size() > 1) {
    opinions(par, Evidential{}, logits, {.probabilities = output});
  } else if (link == Link::evidential) {
    probabilities(par, Evidential{}, logits.front(), output);
  } else if (link == Link::sparse) {
    probabilities(par, Sparse{CrossEntropy{}, {}}, logits.front(), output);
  } else {
    probabilities(par, CrossEntropy{}, logits.front(), output);
  }
}

/// `network` holds the logits of one network or none.
Eigen::MatrixXf pooled_logits(const WeightedPool& pool, const Inputs& inputs,
                              candor::ScoreTables further,
                              std::span<const Eigen::MatrixXf> network) {
  // Trees without weight are not kept.
  const candor::Matrix<float> silent(inputs.rows(), pool.classifier.classes());
  if (further.size() < pool.classifier.further_weights().size())
    further.insert(further.begin(), silent.view());
  const candor::Matrix<float> p = pool.classifier.probabilities(candor::par, inputs, further);
  Eigen::MatrixXf logits = static_cast<float>(pool.weights[0]) *
                           (Inputs::Map(p.data(), p.rows(), p.columns()).array() + 1e-12F).log();
  if (!network.empty()) logits += static_cast<float>(pool.weights[1]) * network.front();
  return logits;
}

template <class Keep>
std::vector<Prediction> predict_all(Classifier classifier, const Features& features,
                                    candor::MatrixView<const float> tree_inputs,
                                    candor::ScoreTables further, Keep keep) {
  std::vector<Prediction> predictions;
  candor::Matrix<float> by_trees;
  if (classifier.trees() != nullptr && features.rows() > 0) {
    by_trees = classifier.trees()->scores_of(tree_inputs);
    further.insert(further.begin(), by_trees);
  }
  for_each_batch(features, [&](Ids ids, const Inputs& inputs) {
    candor::ScoreTables of_batch = further;
    for (auto& table : of_batch) table = table.slice(ids.front(), inputs.rows());
    const Scores batch = score(classifier, inputs, of_batch);
    for (const Prediction& prediction : batch.predictions) {
      if (std::isnan(prediction.confidence)) {
        throw std::runtime_error{"row " + std::to_string(predictions.size()) +
                                 " overflows the network"};
      }
      predictions.push_back(prediction);
    }
    keep(ids, batch.probabilities);
  });
  return predictions;
}

}  // namespace

Scores score(Classifier classifier, const Inputs& inputs, const candor::ScoreTables& further) {
  std::vector<Eigen::MatrixXf> logits;
  for (Learner& learner : classifier.learners) logits.push_back(learner.infer(inputs));
  if (classifier.pool != nullptr)
    logits = {pooled_logits(*classifier.pool, inputs, further, logits)};
  Scores scores{Eigen::MatrixXf(inputs.rows(), classifier.classes()), {}};
  apply_link(classifier.link, logits, scores.probabilities);
  for (Index i = 0; i < inputs.rows(); ++i) {
    // Logits still rank the classes where their probabilities tie, as they do without evidence.
    const auto rank = [&](Index j) {
      return std::pair{scores.probabilities(i, j), logits.front()(i, j)};
    };
    Index label = 0;
    for (Index j = 1; j < scores.probabilities.cols(); ++j) {
      label = rank(j) > rank(label) ? j : label;
    }
    scores.predictions.push_back({label, scores.probabilities(i, label)});
  }
  return scores;
}

Scores score(Classifier classifier, const Features& features,
             candor::MatrixView<const float> tree_inputs, const candor::ScoreTables& further) {
  Scores scores{Eigen::MatrixXf(features.rows(), classifier.classes()), {}};
  scores.predictions = predict_all(
      classifier, features, tree_inputs, further, [&](Ids ids, const Eigen::MatrixXf& batch) {
        scores.probabilities.middleRows(ids.front(), batch.rows()) = batch;
      });
  return scores;
}

std::vector<Prediction> predict(Classifier classifier, const Features& features,
                                candor::MatrixView<const float> tree_inputs) {
  return predict_all(classifier, features, tree_inputs, {},
                     [](Ids /*ids*/, const Eigen::MatrixXf& /*batch*/) {});
}

double accuracy(const std::vector<Prediction>& predictions, const candor::CandidateSets& truth) {
  Index row = 0;
  double right = 0;
  for (const Prediction& prediction : predictions) {
    right += truth.contains(row++, prediction.label) ? 1 : 0;
  }
  return right / static_cast<double>(row);
}

}  // namespace trainer
