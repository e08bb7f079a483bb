#pragma once

#include <concepts>
#include <utility>

#include "candor/label/knn_pseudo_labeller.hpp"
#include "candor/loss/cross_entropy.hpp"
#include "candor/method/mixup.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// PALS (Saravanan, Manwani and Gandhi 2024): cross-entropy with smoothing 0.5 on the labels of
/// `KnnPseudoLabeller`. The paper trains it under mixup.
template <class Search = AutoIndex>
Supervisor<CrossEntropy, KnnPseudoLabeller<Search>> pals(CandidateSets candidates,
                                                         KnnPseudoLabellerOptions options = {},
                                                         Search index = {}) {
  return {CrossEntropy{{.smoothing = 0.5}},
          KnnPseudoLabeller<Search>{std::move(candidates), options, std::move(index)}};
}

/// The same for crowd labels, given how many annotators chose each class.
template <class Search = AutoIndex, std::same_as<WeightedSets> Votes>
Supervisor<CrossEntropy, KnnPseudoLabeller<Search>> pals(Votes votes,
                                                         KnnPseudoLabellerOptions options = {},
                                                         Search index = {}) {
  return {CrossEntropy{{.smoothing = 0.5}},
          KnnPseudoLabeller<Search>{std::move(votes), options, std::move(index)}};
}

}  // namespace candor
