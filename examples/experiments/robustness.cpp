// RobustPLL's experiments: rows of classes that were held out, and adversarial rows.

#include <array>
#include <sstream>

#include <candor/analysis/confidence.hpp>
#include <candor/analysis/out_of_distribution.hpp>
#include <candor/loss/cross_entropy.hpp>
#include <candor/loss/evaluate.hpp>

#include "experiments/lab.hpp"

namespace experiments {
namespace {

using trainer::Inputs;

constexpr std::array methods{"proden", "robust-pll", "robust-pll-ensemble"};

/// The gradient of the networks' summed cross-entropy against the class that they predict
/// together.
Inputs gradient_away_from_prediction(Method& method, const Inputs& inputs) {
  std::vector<Index> predicted;
  for (const auto& prediction : trainer::score(method.classifier(), inputs).predictions) {
    predicted.push_back(prediction.label);
  }
  Inputs total = Inputs::Zero(inputs.rows(), inputs.cols());
  for (trainer::Learner& learner : method.classifier().learners) {
    Eigen::MatrixXf gradient = learner.infer(inputs);
    candor::evaluate(candor::par, candor::CrossEntropy{}, gradient, predicted, gradient);
    learner.network().backward(inputs, gradient);
    total += learner.network().input_gradient();
  }
  return total;
}

/// Projected gradient descent: from a random start in the box, 10 signed steps of a tenth of its
/// radius.
Features attacked(Method& method, const Features& features, float epsilon, std::uint64_t seed) {
  constexpr int steps = 10;
  Features result = features;
  candor::Random random{seed};
  trainer::for_each_batch(features, [&](trainer::Ids ids, const Inputs& clean) {
    const Inputs low = (clean.array() - epsilon).max(0.0F);
    const Inputs high = (clean.array() + epsilon).min(1.0F);
    Inputs x = clean;
    for (float& value : x.reshaped()) {
      value += epsilon * static_cast<float>(2 * random.uniform() - 1);
    }
    x = x.cwiseMax(low).cwiseMin(high);
    for (int step = 0; step < steps && epsilon > 0; ++step) {
      x += epsilon / steps * gradient_away_from_prediction(method, x).cwiseSign();
      x = x.cwiseMax(low).cwiseMin(high);
    }
    Eigen::Map<Inputs>{&result(ids.front(), 0), x.rows(), x.cols()} = x;
  });
  return result;
}

}  // namespace

Json out_of_distribution(const Lab& lab) {
  Lab known = lab;
  known.classes = lab.classes - lab.classes / 5;
  const auto is_known = [&](Index /*row*/, Index label) { return label < known.classes; };
  known.train = lab.train.where(is_known);
  known.test = lab.test.where(is_known);
  const Split foreign = lab.test.where(std::not_fn(is_known));

  Json result;
  for (const char* name : methods) {
    const Trained trained = known.fit(name, known.candidate_sets(0.5));
    const auto entropy = [&](const Split& split) {
      return candor::predictive_entropy(
          candor::par, trainer::score(trained.method->classifier(), split.features).probabilities);
    };
    const auto [area, gap, mmd, auroc] =
        candor::out_of_distribution_statistics(candor::par, entropy(known.test), entropy(foreign));
    result["out of distribution"][name] = {
        {"CDF area", area}, {"KS", gap}, {"MMD", mmd}, {"AUROC", auroc}};
  }
  return result;
}

Json adversarial(const Lab& lab) {
  const Split targets = lab.test.where([](Index row, Index /*label*/) { return row < 2000; });
  Json result;
  for (const char* name : methods) {
    const Trained trained = lab.fit(name, lab.candidate_sets(0.5));
    for (const float epsilon : {0.0F, 0.02F, 0.05F, 0.1F, 0.2F}) {
      std::ostringstream setting;
      setting << epsilon;
      const auto predictions =
          trainer::predict(trained.method->classifier(),
                           attacked(*trained.method, targets.features, epsilon, lab.seed));
      result["adversarial"][name][setting.str()] =
          100 * trainer::accuracy(predictions, {targets.truth, lab.classes});
    }
  }
  return result;
}

}  // namespace experiments
