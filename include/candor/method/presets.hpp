#pragma once

#include <utility>

#include "candor/label/proden.hpp"
#include "candor/loss/cross_entropy.hpp"
#include "candor/loss/normalized_cross_entropy.hpp"
#include "candor/loss/reverse_cross_entropy.hpp"
#include "candor/loss/sparse.hpp"
#include "candor/loss/sum.hpp"
#include "candor/method/supervisor.hpp"

// Published compositions and settings.
namespace candor {

/// PRODEN (Lv et al. 2020): cross-entropy on the label weights of `Proden`.
template <class T = float>
Supervisor<CrossEntropy, Proden<T>> proden(CandidateSets candidates) {
  return {CrossEntropy{}, Proden<T>{std::move(candidates)}};
}

/// The weights of a loss's active part, which fits, and of its passive part, which resists noise.
struct ActivePassiveOptions {
  double alpha = 1;
  double beta = 1;
};

/// SCE (Wang et al. 2019): alpha CE + beta RCE.
inline Sum<CrossEntropy, ReverseCrossEntropy> symmetric_cross_entropy(
    ActivePassiveOptions options = {}) {
  return {{options.alpha, options.beta}, CrossEntropy{}, ReverseCrossEntropy{}};
}

/// APL (Ma et al. 2020): alpha NCE + beta RCE. `Sum` makes the paper's other pairs.
inline Sum<NormalizedCrossEntropy, ReverseCrossEntropy> active_passive_loss(
    ActivePassiveOptions options = {}) {
  return {{options.alpha, options.beta}, NormalizedCrossEntropy{}, ReverseCrossEntropy{}};
}

/// The settings of `Sparse` in Zhou et al. 2021, for convolutional networks.
namespace sparse_presets {

/// For MNIST.
inline SparseOptions mnist() {
  return {.tau = 0.1, .p = 0.1, .lambda = Schedule::geometric(4, 2, 5), .normalize = false};
}

/// For CIFAR-10.
inline SparseOptions cifar10() {
  return {.tau = 0.5, .p = 0.1, .lambda = Schedule::geometric(1.2, 1.03)};
}

/// For CIFAR-100 with symmetric noise.
inline SparseOptions cifar100() {
  return {.tau = 0.5, .p = 0.01, .lambda = Schedule::geometric(4, 1.02)};
}

/// For CIFAR-100 with asymmetric noise.
inline SparseOptions cifar100_asymmetric() {
  return {.tau = 0.5, .p = 0.01, .lambda = Schedule::geometric(10, 1.02)};
}

}  // namespace sparse_presets
}  // namespace candor
