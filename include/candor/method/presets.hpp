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

/// Returns PRODEN, a method for candidate sets that always hold the true class. It is
/// `CrossEntropy` on targets that start uniform on each set, and then follow the network's softmax
/// over that set (Lv et al. 2020). `T` is the type of those targets.
/// @code
/// auto method = candor::proden(candidates);
/// method.step(candor::par, ids, net.forward(ids), gradient);
/// @endcode
template <class T = float>
Supervisor<CrossEntropy, Proden<T>> proden(CandidateSets candidates) {
  return {CrossEntropy{}, Proden<T>{std::move(candidates)}};
}

/// For `symmetric_cross_entropy` and `active_passive_loss`.
struct ActivePassiveOptions {
  /// At least 0: the weight of the first, or active, part, which fits the labels.
  double alpha = 1;
  /// At least 0: the weight of the second, or passive, part, which resists wrong labels.
  double beta = 1;
};

/// Returns alpha times `CrossEntropy` plus beta times `ReverseCrossEntropy`, a loss that resists
/// wrong labels (Wang et al. 2019).
/// @code
/// const auto loss = candor::symmetric_cross_entropy({.alpha = 0.1, .beta = 1});
/// candor::evaluate(candor::par, loss, logits, labels, gradient);
/// @endcode
inline Sum<CrossEntropy, ReverseCrossEntropy> symmetric_cross_entropy(
    ActivePassiveOptions options = {}) {
  return {{options.alpha, options.beta}, CrossEntropy{}, ReverseCrossEntropy{}};
}

/// Returns alpha times `NormalizedCrossEntropy` plus beta times `ReverseCrossEntropy`. Both parts
/// are bounded, so it resists wrong labels (Ma et al. 2020). `Sum` makes the paper's other pairs.
/// @code
/// const auto loss = candor::active_passive_loss({.alpha = 10, .beta = 1});
/// candor::evaluate(candor::par, loss, logits, labels, gradient);
/// @endcode
inline Sum<NormalizedCrossEntropy, ReverseCrossEntropy> active_passive_loss(
    ActivePassiveOptions options = {}) {
  return {{options.alpha, options.beta}, NormalizedCrossEntropy{}, ReverseCrossEntropy{}};
}

/// The published settings of `Sparse`, for convolutional networks (Zhou et al. 2021).
namespace sparse_presets {

/// The settings for MNIST.
/// @code
/// const candor::Sparse loss{candor::CrossEntropy{}, candor::sparse_presets::mnist()};
/// @endcode
inline SparseOptions mnist() {
  return {.tau = 0.1, .p = 0.1, .lambda = Schedule::geometric(4, 2, 5), .normalize = false};
}

/// The settings for CIFAR-10.
/// @code
/// const candor::Sparse loss{candor::CrossEntropy{}, candor::sparse_presets::cifar10()};
/// @endcode
inline SparseOptions cifar10() {
  return {.tau = 0.5, .p = 0.1, .lambda = Schedule::geometric(1.2, 1.03)};
}

/// The settings for CIFAR-100 with symmetric noise.
/// @code
/// const candor::Sparse loss{candor::CrossEntropy{}, candor::sparse_presets::cifar100()};
/// @endcode
inline SparseOptions cifar100() {
  return {.tau = 0.5, .p = 0.01, .lambda = Schedule::geometric(4, 1.02)};
}

/// The settings for CIFAR-100 with asymmetric noise.
/// @code
/// const candor::Sparse loss{candor::Focal{}, candor::sparse_presets::cifar100_asymmetric()};
/// @endcode
inline SparseOptions cifar100_asymmetric() {
  return {.tau = 0.5, .p = 0.01, .lambda = Schedule::geometric(10, 1.02)};
}

}  // namespace sparse_presets
}  // namespace candor
