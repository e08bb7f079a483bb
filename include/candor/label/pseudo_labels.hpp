#pragma once

#include <concepts>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "candor/core/metric.hpp"
#include "candor/index/auto_index.hpp"
#include "candor/label/selection.hpp"
#include "candor/label/votes.hpp"

namespace candor {

/// For `knn_pseudo_labels`.
struct PseudoLabelOptions {
  /// At least 0: how many neighbours vote, beside the row itself.
  Index k = 15;
  /// As in `VoteOptions`. It is in the units of the similarity, so it must be set for any metric
  /// but the cosine.
  std::optional<double> temperature{};
  /// As in `VoteOptions`. Unset, it is 1 for the cosine and 0 for `Metric::euclidean`. It must be
  /// set for the inner product.
  std::optional<double> own_similarity{};
  /// As in `SelectionOptions`.
  Quota quota = SelectionOptions{}.quota;
  /// As in `SelectionOptions`. Unset, it is 0.25, or 0.75 for labels from several annotators.
  std::optional<double> delta{};
};

/// What `knn_pseudo_labels` returns: the selected rows with their labels, and a posterior for every
/// row.
template <class Space>
struct BasicPseudoLabels : BasicSelection<Space> {
  /// Each class's share of the neighbours' votes. `posterior.top(i)` is the best guess at the class
  /// of row `i`.
  BasicWeightedSets<Space> posterior;

  friend bool operator==(const BasicPseudoLabels&, const BasicPseudoLabels&) = default;

  /// @cond
  static auto state(auto& self) {
    return std::tie(self.labels, self.quotas, self.selected, self.posterior);
  }
  /// @endcond
};

/// Pseudo-labels on the host.
using PseudoLabels = BasicPseudoLabels<Host>;

namespace detail {

std::optional<Metric> metric_of(const auto& index) {
  if constexpr (requires {
                  { index.options().metric } -> std::convertible_to<Metric>;
                }) {
    return index.options().metric;
  } else {
    return {};
  }
}

/// An index that names no metric is taken to use the cosine.
VoteOptions vote_options_for(std::string_view where, const auto& options,
                             std::optional<Metric> named) {
  const Metric metric = named.value_or(Metric::cosine);
  if (metric == Metric::inner_product && !options.own_similarity) {
    fail(
        where,
        "own_similarity must be set for the inner product, under which it differs from row to row");
  }
  if (metric != Metric::cosine && !options.temperature) {
    fail(where,
         "temperature must be set for any metric but the cosine: try the typical gap between a "
         "row's own similarity and its neighbours'");
  }
  return {options.temperature.value_or(VoteOptions{}.temperature),
          options.own_similarity.value_or(metric == Metric::euclidean ? 0 : 1)};
}

/// The options of each step, checked and with nothing unset.
struct PseudoLabelSteps {
  VoteOptions voting;
  SelectionOptions selection;
  /// Whether a default rests on the guess that the index uses the cosine.
  bool guesses_cosine;

  PseudoLabelSteps(std::string_view where, const auto& options, const auto& index, bool crowd)
      : voting{vote_options_for(where, options, metric_of(index))},
        selection{options.quota, options.delta.value_or(crowd ? 0.75 : SelectionOptions{}.delta)},
        guesses_cosine{!metric_of(index) && !(options.temperature && options.own_similarity)} {
    checked(where, "k", options.k, non_negative);
    check_vote_options(where, voting);
    checked(where, "delta", selection.delta, unit_interval);
  }
};

/// Both votes and the selection. `ballots` are the candidates, or the annotators' votes.
template <class E, class Space = SpaceOf<E>>
BasicPseudoLabels<Space> vote_and_select(const E& executor, const BasicNeighbourGraph<Space>& graph,
                                         SetsView ballots,
                                         const BasicCandidateSets<Space>& candidates,
                                         const PseudoLabelSteps& steps) {
  const Shape shape{candidates.samples(), candidates.classes()};
  check_built_graph(executor, graph, shape.rows, steps.guesses_cosine);
  const auto labels =
      executor.join_over_ranks(winners(executor, graph, ballots, shape, steps.voting));
  auto posterior = vote_shares(executor, graph, input_vector(labels), shape.columns, steps.voting);
  return {selection_of(executor, posterior, candidates, steps.selection), std::move(posterior)};
}

template <class E, class I, class Features, class Ballots>
PseudoLabels pseudo_labels(const E& executor, I& index, const Features& features,
                           const Ballots& ballots, const CandidateSets& candidates,
                           const PseudoLabelOptions& options) {
  require_index<I, E>();
  constexpr std::string_view where = "knn_pseudo_labels";
  const auto rows = input_matrix(features);
  return executor.together([&] {
    const PseudoLabelSteps steps{where, options, index, std::same_as<Ballots, WeightedSets>};
    check_shape(where, "features", rows,
                {executor.own_rows(candidates.samples()).count, rows.columns()});
    NeighbourGraph graph;
    index.build_graph(executor, rows, options.k, graph);
    return vote_and_select(executor, graph, ballots.view(), candidates, steps);
  });
}

}  // namespace detail

/// Cleans labels with `features` (N x d) alone, without training a network. It finds each row's
/// neighbours, and then calls `candidate_vote`, `label_vote` and `select_rows`. In the result,
/// `labels[i]` is the class of a selected row, and -1 for any other.
/// @code
/// const auto clean = candor::knn_pseudo_labels(candor::par, embeddings, {labels, K});
/// const candor::Index best_guess = clean.posterior.top(/*sample=*/0);
/// @endcode
template <Executor E, MatrixLike Features, class Search = AutoIndex>
PseudoLabels knn_pseudo_labels(const E& executor, const Features& features,
                               const CandidateSets& candidates,
                               const PseudoLabelOptions& options = {}, Search index = {}) {
  return detail::pseudo_labels(executor, index, features, candidates, candidates, options);
}

/// The same for labels from several annotators. `votes` counts how many chose each class.
template <Executor E, MatrixLike Features, std::same_as<WeightedSets> Votes,
          class Search = AutoIndex>
PseudoLabels knn_pseudo_labels(const E& executor, const Features& features, const Votes& votes,
                               const PseudoLabelOptions& options = {}, Search index = {}) {
  return detail::pseudo_labels(executor, index, features, votes, votes.support(), options);
}

}  // namespace candor
