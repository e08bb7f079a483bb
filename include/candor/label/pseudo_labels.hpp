#pragma once

#include <concepts>
#include <optional>
#include <string_view>
#include <utility>

#include "candor/core/metric.hpp"
#include "candor/label/selection.hpp"
#include "candor/label/votes.hpp"

namespace candor {

struct PseudoLabelOptions {
  /// At least 0: how many neighbours vote, beside the row itself.
  Index k = 15;
  /// As in `VoteOptions`.
  double temperature = VoteOptions{}.temperature;
  /// Unset, it follows the index's metric: 1 for cosine and 0 for distances.
  std::optional<double> own_similarity{};
  /// As in `SelectionOptions`.
  Quota quota = SelectionOptions{}.quota;
  /// Unset, it is 0.25, or 0.75 for the votes of a crowd.
  std::optional<double> delta{};
};

/// The selected rows, with their labels; and for every row a posterior, whose `top(row)`
/// is the best guess at its class.
struct PseudoLabels : Selection {
  ClassWeights posterior;

  friend bool operator==(const PseudoLabels&, const PseudoLabels&) = default;
};

namespace detail {

/// An index that does not say is taken to use the cosine.
double own_similarity_in(std::string_view where, const auto& index) {
  if constexpr (requires {
                  { index.options().metric } -> std::convertible_to<Metric>;
                }) {
    if (index.options().metric == Metric::euclidean) return 0;
    if (index.options().metric == Metric::inner_product) {
      fail(where,
           "own_similarity must be set for the inner product, under which it differs from row to "
           "row");
    }
  }
  return 1;
}

/// The options of each step, checked and with nothing unset.
struct PseudoLabelSteps {
  VoteOptions voting;
  SelectionOptions selection;

  PseudoLabelSteps(std::string_view where, const auto& options, const auto& index, bool crowd)
      : voting{options.temperature,
               options.own_similarity ? *options.own_similarity : own_similarity_in(where, index)},
        selection{options.quota, options.delta.value_or(crowd ? 0.75 : SelectionOptions{}.delta)} {
    checked(where, "k", options.k, non_negative);
    check_vote_options(where, voting);
    checked(where, "delta", selection.delta, unit_interval);
  }
};

/// Both votes and the selection. `ballots` are the candidates, or the annotators' votes.
template <class E, class Ballots>
PseudoLabels vote_and_select(const E& executor, const NeighbourGraph& graph, const Ballots& ballots,
                             const CandidateSets& candidates, const PseudoLabelSteps& steps) {
  const auto& [voting, selection] = steps;
  ClassWeights posterior = label_vote(
      executor, graph, join_over_ranks(executor, candidate_vote(executor, graph, ballots, voting)),
      candidates.classes(), voting);
  return {select_rows(executor, posterior, candidates, selection), std::move(posterior)};
}

template <class E, class I, class Features, class Ballots>
PseudoLabels pseudo_labels(const E& executor, I& index, const Features& features,
                           const Ballots& ballots, const CandidateSets& candidates,
                           const PseudoLabelOptions& options) {
  static_assert(FeatureIndex<std::remove_const_t<I>, E>,
                "candor: the second argument must be a FeatureIndex");
  constexpr std::string_view where = "knn_pseudo_labels";
  const auto rows = input_matrix(features);
  check_index_spans<std::remove_const_t<I>, E>();
  return together(executor, [&] {
    const PseudoLabelSteps steps{where, options, index, std::same_as<Ballots, ClassWeights>};
    check_shape(where, "features", rows,
                {own_rows(executor, candidates.samples()).count, rows.columns()});
    NeighbourGraph graph;
    index.build_graph(executor, rows, options.k, graph);
    return vote_and_select(executor, graph, ballots, candidates, steps);
  });
}

}  // namespace detail

/// Cleans labels with embeddings alone: PALS's neighbour graph, two votes and selection, in one
/// call.
///
///     auto clean = candor::knn_pseudo_labels(candor::par, index, embeddings, {labels, K});
template <Executor E, class I, MatrixLike Features>
PseudoLabels knn_pseudo_labels(const E& executor, I&& index, const Features& features,
                               const CandidateSets& candidates,
                               const PseudoLabelOptions& options = {}) {
  return detail::pseudo_labels(executor, index, features, candidates, candidates, options);
}

/// The same for crowd labels, given how many annotators chose each class.
template <Executor E, class I, MatrixLike Features, std::same_as<ClassWeights> Votes>
PseudoLabels knn_pseudo_labels(const E& executor, I&& index, const Features& features,
                               const Votes& votes, const PseudoLabelOptions& options = {}) {
  return detail::pseudo_labels(executor, index, features, votes, votes.support(), options);
}

}  // namespace candor
