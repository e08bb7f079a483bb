#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/candidate_sets.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/reductions.hpp"

namespace candor {

/// For `augment_candidates`.
struct AugmentationOptions {
  /// In [0, 1]: a predicted class joins its set if its probability is above this.
  double threshold = 0.45;
};

namespace detail {

/// The class that a sample's set gains, or -1.
constexpr std::int32_t gained_class(SetsView sets, Index sample, Index predicted, double confidence,
                                    double threshold) {
  return confidence > threshold && sets.find(sample, predicted) < 0
             ? static_cast<std::int32_t>(predicted)
             : -1;
}

template <class E, class Space = SpaceOf<E>>
BasicCandidateSets<Space> with_gained_classes(const E& executor,
                                              const BasicCandidateSets<Space>& given,
                                              const std::int32_t* gained) {
  const SetsView sets = given.view();
  auto offset_memory = offsets_of(executor, given.samples(), [=] CANDOR_KERNEL(Index i) {
    return sets[i].size() + (gained[i] < 0 ? 0 : 1);
  });
  const auto offsets = entries_of(offset_memory);
  auto member_memory =
      vector_for<std::int32_t>(executor, entry(executor, offsets, given.samples()));
  std::int32_t* members = member_memory.data();
  executor.for_each(given.samples(), [=] CANDOR_KERNEL(Index i) {
    const auto set = sets[i];
    std::int32_t* next = members + offsets[i];
    Index n = 0;
    for (; n < set.size() && set[n] < gained[i]; ++n) *next++ = set[n];
    if (gained[i] >= 0) *next++ = gained[i];
    for (; n < set.size(); ++n) *next++ = set[n];
  });
  return {given.classes(), std::move(offset_memory), std::move(member_memory)};
}

}  // namespace detail

/// Returns a copy of the sets in which each also holds its sample's `predicted` class, if the
/// `confidence` in that is above the threshold. This can recover a true class that the given set
/// misses. Both vectors have N entries, and a confidence must be in [0, 1].
/// @code
/// const std::vector predicted{2, 0};  // for two samples
/// const std::vector confidence{0.9, 0.3};
/// const auto wider = candor::augment_candidates(candor::par, candidates, predicted, confidence);
/// @endcode
template <Executor E, VectorLike Predicted, VectorLike Confidence>
CandidateSets augment_candidates(const E& executor, const CandidateSets& candidates,
                                 const Predicted& predicted, const Confidence& confidence,
                                 AugmentationOptions options = {}) {
  constexpr std::string_view where = "augment_candidates";
  const auto labels = detail::input_vector(predicted);
  const auto probabilities = detail::input_vector(confidence);
  detail::checked(where, "threshold", options.threshold, detail::unit_interval);
  detail::check_size(where, "predicted", labels, candidates.samples());
  detail::check_size(where, "confidence", probabilities, candidates.samples());
  detail::check_indices(where, "predicted", labels, candidates.classes());
  detail::check_values(where, "confidence", probabilities, detail::unit_interval);

  std::vector<std::int32_t> gained = detail::class_numbers(labels);
  for (Index i = 0; std::int32_t& label : gained) {
    label = detail::gained_class(candidates.view(), i, label, static_cast<double>(probabilities[i]),
                                 options.threshold);
    ++i;
  }
  return detail::with_gained_classes(executor, candidates, gained.data());
}

}  // namespace candor
