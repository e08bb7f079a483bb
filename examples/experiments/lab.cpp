#include "experiments/lab.hpp"

#include <algorithm>
#include <iostream>
#include <utility>

#include <candor/analysis/candidate_noise.hpp>
#include <candor/analysis/label_noise.hpp>

namespace experiments {

Split::Split(Features rows, const candor::CandidateSets& labels) : features{std::move(rows)} {
  for (Index i = 0; i < labels.samples(); ++i) truth.push_back(labels[i].front());
}

Split Split::where(const std::function<bool(Index row, Index label)>& keep) const {
  Split part;
  std::vector<float> values;
  for (Index i = 0; i < features.rows(); ++i) {
    const Index label = truth[static_cast<std::size_t>(i)];
    if (!keep(i, label)) continue;
    part.truth.push_back(label);
    values.insert(values.end(), &features(i, 0), &features(i, 0) + features.columns());
  }
  part.features = Features{candor::MatrixView{values, std::ssize(part.truth), features.columns()}};
  return part;
}

Trained Lab::fit(std::string_view name, candor::CandidateSets labels, const Make& make,
                 const trainer::MethodOptions& options) const {
  std::cout << "  training " << name << (make ? " (a variant)" : "") << '\n' << std::flush;
  const trainer::MethodEntry& entry = trainer::find_method(name);
  Trained trained{std::make_unique<trainer::Labels>(trainer::Labels{std::move(labels)}), nullptr};
  const auto setup =
      trainer::setup_for(entry, train.features, *trained.labels, {epochs, seed, options});
  trained.method = make ? make(setup) : entry.make(setup);
  for (Index epoch = 0; epoch < epochs; ++epoch) trained.method->train_epoch(epoch);
  return trained;
}

double Lab::accuracy(const Trained& trained) const {
  return 100 * trainer::accuracy(trainer::predict(trained.method->classifier(), test.features),
                                 {test.truth, classes});
}

candor::CandidateSets Lab::noisy_labels(double rate) const {
  return {candor::symmetric_noise(candor::par, train.truth, classes, {.rate = rate, .seed = seed}),
          classes};
}

candor::CandidateSets Lab::candidate_sets(double q, double eta) const {
  return candor::candidate_noise(candor::par, train.truth, classes,
                                 {.q = q, .eta = eta, .seed = seed});
}

}  // namespace experiments
