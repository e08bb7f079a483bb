#pragma once

#include <concepts>
#include <utility>

#include "candor/label/consensus.hpp"
#include "candor/label/evidence_fit.hpp"
#include "candor/loss/cross_entropy.hpp"
#include "candor/method/mixup.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// Makes the default method, which is cross-entropy on the targets of `Consensus`. It needs no
/// noise rate, and is best trained under mixup.
///
/// `embeddings` has a row per sample: the network's inputs, or a pretrained encoder's view of them.
/// `given` is `{labels, K}`, `CandidateSets`, or the `WeightedSets` of a crowd. The call fits the
/// held-out probabilities on the host, which takes seconds.
///
/// @code
/// auto corrector = candor::consensus(candor::par, embeddings, {labels, K});
/// corrector.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
/// corrector.step(candor::par, ids, logits, gradient);
/// @endcode
template <Executor E, MatrixLike Embeddings, detail::GivenLabels Given = CandidateSets>
Supervisor<CrossEntropy, Consensus> consensus(const E& executor, const Embeddings& embeddings,
                                              const Given& given, ConsensusOptions options = {}) {
  AutoIndex index;
  const WeighedEvidence found = detail::held_out_and_groups(
      executor, detail::input_matrix(embeddings), LabelShares{given},
      {.groups = options.groups, .seed = options.seed, .kept_classes = options.kept_classes},
      index);
  options.groups = found.groups;
  return {CrossEntropy{}, Consensus{found, std::move(options)}};
}

/// The same for `Evidence`: labels or annotators' votes, and verified rows.
template <Executor E, MatrixLike Embeddings>
Supervisor<CrossEntropy, Consensus> consensus(const E& executor, const Embeddings& embeddings,
                                              const std::same_as<Evidence> auto& evidence,
                                              ConsensusOptions options = {}) {
  const EvidenceFit fit = fit_evidence(
      executor, embeddings, evidence,
      {.groups = options.groups, .seed = options.seed, .kept_classes = options.kept_classes});
  options.groups.clear();
  return {CrossEntropy{}, Consensus{fit, std::move(options)}};
}

}  // namespace candor
