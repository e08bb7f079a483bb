#pragma once

#include <utility>

#include "candor/label/pls_prior.hpp"
#include "candor/label/transition_em.hpp"
#include "candor/loss/cross_entropy.hpp"
#include "candor/loss/em_objective.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// Direction-agnostic EM (Liu et al. 2023), for a network with two `Heads`. `given` is
/// `{labels, K}`.
inline Supervisor<EmObjective, PlsPrior> direction_agnostic_em(FixedLabels given,
                                                               EmObjectiveOptions objective = {},
                                                               PlsPriorOptions prior = {}) {
  return {EmObjective{objective}, PlsPrior{std::move(given), prior}};
}

/// Cross-entropy on the posteriors of `TransitionEm`, for a network with one head.
inline Supervisor<CrossEntropy, TransitionEm> transition_em(FixedLabels given,
                                                            TransitionEmOptions options = {}) {
  return {CrossEntropy{}, TransitionEm{std::move(given), options}};
}

}  // namespace candor
