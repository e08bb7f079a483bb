#include "trainer/prediction.hpp"

#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

namespace trainer {
namespace {

template <class Keep>
std::vector<Prediction> predict_all(Method& method, const Features& features, Keep keep) {
  std::vector<Prediction> predictions;
  for_each_batch(features, [&](Ids ids, const Inputs& inputs) {
    const Scores batch = score(method, inputs);
    for (const Prediction& prediction : batch.predictions) {
      if (std::isnan(prediction.confidence)) {
        const std::string row =
            "row " + std::to_string(predictions.size()) + " overflows the network; ";
        throw std::runtime_error{&features == &method.setup().features
                                     ? "training " + row + "scale the features to values near 1"
                                     : "test " + row + "scale it like the training rows"};
      }
      predictions.push_back(prediction);
    }
    keep(ids, batch.probabilities);
  });
  return predictions;
}

}  // namespace

Scores score(Method& method, const Inputs& inputs) {
  std::vector<Eigen::MatrixXf> logits;
  for (Learner& learner : method.predictors()) logits.push_back(learner.infer(inputs));
  Scores scores{Eigen::MatrixXf(inputs.rows(), method.setup().classes()), {}};
  method.probabilities(logits, scores.probabilities);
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

Scores score(Method& method, const Features& features) {
  Scores scores{Eigen::MatrixXf(features.rows(), method.setup().classes()), {}};
  scores.predictions = predict_all(method, features, [&](Ids ids, const Eigen::MatrixXf& batch) {
    scores.probabilities.middleRows(ids.front(), batch.rows()) = batch;
  });
  return scores;
}

std::vector<Prediction> predict(Method& method, const Features& features) {
  return predict_all(method, features, [](Ids /*ids*/, const Eigen::MatrixXf& /*batch*/) {});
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
