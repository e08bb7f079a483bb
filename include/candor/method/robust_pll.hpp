#pragma once

#include <array>
#include <utility>

#include "candor/label/redistribution.hpp"
#include "candor/loss/evidential.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// Returns RobustPLL, a method for candidate sets that always hold the true class. The trained
/// network also says how uncertain it is: see `opinions`. It is `Evidential` on a `Redistribution`
/// (Fuchs and Kalinke 2025). `T` is the type of the label weights.
/// @code
/// auto method = candor::robust_pll(candidates);
/// method.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
/// method.step(candor::par, ids, net.forward(ids), gradient);
/// @endcode
template <class T = float>
Supervisor<Evidential, Redistribution<T>> robust_pll(CandidateSets candidates,
                                                     EvidentialOptions options = {}) {
  return {Evidential{options}, Redistribution<T>{std::move(candidates)}};
}

/// For `robust_pll_ensemble`.
struct RobustPllEnsembleOptions {
  Activation activation = EvidentialOptions{}.activation;
};

/// Returns five `robust_pll` methods, with 0.5, 1, 2, 4 and 8 times the default KL weight. Train a
/// network with each, and pass their logits together to `opinions`.
/// @code
/// auto methods = candor::robust_pll_ensemble(candidates);
/// for (auto& each : methods) each.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
/// methods[0].step(candor::par, ids, net.forward(ids), gradient);  // and so for each network
/// @endcode
template <class T = float>
std::array<Supervisor<Evidential, Redistribution<T>>, 5> robust_pll_ensemble(
    const CandidateSets& candidates, RobustPllEnsembleOptions options = {}) {
  const auto member = [&](double factor) {
    return robust_pll<T>(candidates,
                         {.activation = options.activation,
                          .kl_weight = default_kl_weight(candidates.classes(), factor)});
  };
  return {member(0.5), member(1), member(2), member(4), member(8)};
}

}  // namespace candor
