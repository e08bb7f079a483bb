#pragma once

#include <concepts>
#include <utility>

#include "candor/label/knn_pseudo_labeller.hpp"
#include "candor/loss/cross_entropy.hpp"
#include "candor/method/mixup.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// Returns PALS, a method for labels or candidate sets that may miss the true class. Before each
/// epoch, neighbours in the network's feature space vote on each sample's class, and the samples
/// with the clearest votes are trained on. It is `CrossEntropy` with smoothing 0.5 on a
/// `KnnPseudoLabeller` (Saravanan, Manwani and Gandhi 2024). The paper trains it under mixup.
/// @code
/// auto method = candor::pals({labels, K});
/// // In each epoch:
/// method.observe(candor::par, all_ids, features, logits);  // or batch by batch
/// method.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
/// for (const auto& ids : batches_of(method.training_ids()))
///   method.step(candor::par, ids, net.forward(ids), gradient);
/// @endcode
template <class Search = AutoIndex>
Supervisor<CrossEntropy, KnnPseudoLabeller<Search>> pals(CandidateSets candidates,
                                                         KnnPseudoLabellerOptions options = {},
                                                         Search index = {}) {
  return {CrossEntropy{{.smoothing = 0.5}},
          KnnPseudoLabeller<Search>{std::move(candidates), options, std::move(index)}};
}

/// The same for labels from several annotators. `votes` counts how many chose each class.
template <class Search = AutoIndex, std::same_as<WeightedSets> Votes>
Supervisor<CrossEntropy, KnnPseudoLabeller<Search>> pals(Votes votes,
                                                         KnnPseudoLabellerOptions options = {},
                                                         Search index = {}) {
  return {CrossEntropy{{.smoothing = 0.5}},
          KnnPseudoLabeller<Search>{std::move(votes), options, std::move(index)}};
}

}  // namespace candor
