#pragma once

#include <array>
#include <utility>

#include "candor/label/redistribution.hpp"
#include "candor/loss/evidential.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// RobustPLL (Fuchs and Kalinke 2025). It assumes that the true class is always a candidate.
template <class T = float>
Supervisor<Evidential, Redistribution<T>> robust_pll(CandidateSets candidates,
                                                     EvidentialOptions options = {}) {
  return {Evidential{options}, Redistribution<T>{std::move(candidates)}};
}

/// For `robust_pll_ensemble`.
struct RobustPllEnsembleOptions {
  Activation activation = EvidentialOptions{}.activation;
};

/// The five methods of RobustPLL's ensemble, with 0.5, 1, 2, 4 and 8 times the default KL weight.
/// Train a network with each, and pass their logits together to `opinions`.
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
