#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "candor/core/candidate_sets.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/random.hpp"
#include "candor/core/value_checks.hpp"

namespace candor {

/// For `candidate_noise`.
struct CandidateNoiseOptions {
  /// q, in [0, 1]: the chance that a wrong class enters a set.
  double q = 0;
  /// eta, in [0, 1]: the chance that the true class is left out.
  double eta = 0;
  /// A group number per class. If given, only classes of the true class's group can enter.
  VectorView<const Index> groups{};
  std::uint64_t seed = 0;
};

namespace detail {

/// Appends a set in which each of `others` is with chance q and `label` with chance 1 - eta, given
/// that it is not empty. Conditioning each draw on that, instead of drawing an empty set again, has
/// the same distribution and takes no longer when empty sets are the rule.
inline void draw_candidates(Index label, const std::vector<Index>& others,
                            const CandidateNoiseOptions& options, Random& random,
                            std::vector<Index>& set) {
  const auto any_of = [&](Index count) {
    return count == 0 ? 0 : -std::expm1(static_cast<double>(count) * std::log1p(-options.q));
  };
  Index left = std::ssize(others);
  const double not_empty = 1 - options.eta + options.eta * any_of(left);
  if (not_empty == 0) {
    fail("candidate_noise", "eta is 1 and no wrong class can enter, so a set of class ", label,
         " would be empty");
  }
  if (random.uniform() * not_empty < 1 - options.eta) set.push_back(label);
  for (const Index other : others) {
    const double chance = set.empty() ? options.q / any_of(left) : options.q;
    if (random.uniform() < chance || (set.empty() && left == 1)) set.push_back(other);
    --left;
  }
}

}  // namespace detail

/// Returns simulated candidate sets for the true `labels`. Each wrong class enters a set with the
/// chance `q`, and the true one with 1 - `eta`, on the condition that the set is not empty. Throws
/// `InvalidArgument` if it could only be empty. A row's set depends only on the seed and that row.
/// @code
/// const auto sets = candor::candidate_noise(candor::par, labels, K, {.q = 0.3, .eta = 0.1});
/// @endcode
template <Executor E, VectorLike S>
CandidateSets candidate_noise(const E& /*executor*/, const S& labels, Index classes,
                              const CandidateNoiseOptions& options) {
  constexpr std::string_view where = "candidate_noise";
  const auto truth = detail::input_vector(labels);
  const bool grouped = detail::given(options.groups);
  detail::checked(where, "q", options.q, detail::unit_interval);
  detail::checked(where, "eta", options.eta, detail::unit_interval);
  detail::check_indices(where, "labels", truth, detail::checked_classes(where, classes));
  if (grouped) detail::check_size(where, "groups", options.groups, classes);

  CandidateSets sets{classes};
  std::vector<Index> others;
  std::vector<Index> set;
  for (Index i = 0; i < truth.size(); ++i) {
    const auto label = static_cast<Index>(truth[i]);
    others.clear();
    for (Index j = 0; j < classes; ++j) {
      if (j != label && (!grouped || options.groups[j] == options.groups[label])) {
        others.push_back(j);
      }
    }
    Random random = detail::random_for(detail::Stream::candidate_noise, options.seed, i);
    set.clear();
    detail::draw_candidates(label, others, options, random, set);
    sets.push_back(set);
  }
  return sets;
}

}  // namespace candor
