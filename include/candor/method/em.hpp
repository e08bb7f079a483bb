#pragma once

#include <utility>

#include "candor/label/pls_prior.hpp"
#include "candor/label/transition_em.hpp"
#include "candor/loss/cross_entropy.hpp"
#include "candor/loss/em_objective.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// Returns direction-agnostic EM, a method for noisy labels and a network with two `Heads`. The
/// clean head learns the true class, and is the one to keep; the noisy head learns the given label.
/// It is `EmObjective` on a `PlsPrior` (Liu et al. 2023). After the warm-up, `observe` every sample
/// before each `begin_epoch`.
/// @code
/// auto method = candor::direction_agnostic_em({labels, K});
/// // In each epoch:
/// method.observe(candor::par, all_ids, net.clean_logits(all_ids));
/// method.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
/// const auto& [clean, noisy] = net.both_heads(ids);  // for each batch
/// method.step(candor::par, ids, candor::Heads{clean, noisy}, candor::Heads{of_clean, of_noisy});
/// @endcode
inline Supervisor<EmObjective, PlsPrior> direction_agnostic_em(FixedLabels given,
                                                               EmObjectiveOptions objective = {},
                                                               PlsPriorOptions prior = {}) {
  return {EmObjective{objective}, PlsPrior{std::move(given), prior}};
}

/// Returns a method for noisy labels that learns how often each true class gets each label. It is
/// `CrossEntropy` on the targets of a `TransitionEm`, for an ordinary network with one head.
/// @code
/// auto method = candor::transition_em({labels, K});
/// method.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
/// method.step(candor::par, ids, net.forward(ids), gradient);
/// @endcode
inline Supervisor<CrossEntropy, TransitionEm> transition_em(FixedLabels given,
                                                            TransitionEmOptions options = {}) {
  return {CrossEntropy{}, TransitionEm{std::move(given), options}};
}

}  // namespace candor
