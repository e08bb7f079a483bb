#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/reductions.hpp"
#include "candor/core/weighted_sets.hpp"
#include "candor/index/detail/check_graph.hpp"
#include "candor/label/detail/tally.hpp"
#include "candor/math/exponential.hpp"
#include "candor/math/transform.hpp"

// The two votes of PALS. Each row votes with its neighbours, in time and memory of N k, not N K.
namespace candor {

/// For `candidate_vote` and `label_vote`.
struct VoteOptions {
  /// Above 0: a voter has the weight exp(similarity / temperature). The default is for the cosine.
  double temperature = 0.1;
  /// The similarity of a row to itself: 1 for `Metric::cosine`, and 0 for `Metric::euclidean`.
  double own_similarity = 1;
};

namespace detail {

inline void check_vote_options(std::string_view where, VoteOptions options) {
  checked(where, "temperature", options.temperature, positive);
  checked(where, "own_similarity", options.own_similarity, finite);
}

/// Weights are relative to a row's largest, so that no temperature overflows them.
struct VoterWeight {
  double temperature;

  CANDOR_HOST_DEVICE auto operator()(auto gap_to_largest) const {
    return exp_bounded(gap_to_largest / temperature);
  }
};

/// For each row of `similarities`, the weight of the row itself and then those of its neighbours.
template <class E, class Space = SpaceOf<E>>
void weigh_voters(const E& executor, MatrixView<const float, Space> similarities,
                  VoteOptions options, MatrixView<double, Space> weights) {
  const Index k = similarities.columns();
  executor.for_each(
      weights.rows(),
      [=] CANDOR_KERNEL(Index i) {
        const float* others = similarities.row(i).data();
        double* row = weights.row(i).data();
        double top = options.own_similarity;
        for (Index n = 0; n < k; ++n) top = std::max(top, static_cast<double>(others[n]));
        row[0] = options.own_similarity - top;
        for (Index n = 0; n < k; ++n) row[n + 1] = static_cast<double>(others[n]) - top;
      },
      2 * k);
  const VectorView<double, Space> all{weights.data(), weights.rows() * (k + 1)};
  transform(executor, VoterWeight{options.temperature}, all, all);
}

/// For each row of the graph, calls `cast(tally, voter, weight)` for itself and its neighbours,
/// then `count(row, tally)`. The voters are among `shape.rows` samples.
template <class E, class Cast, class Count>
void hold_votes(const E& executor, const BasicNeighbourGraph<SpaceOf<E>>& graph, Shape shape,
                VoteOptions options, Cast cast, Count count) {
  const Index first_voter = executor.own_rows(shape.rows).first;
  const auto neighbours = graph.neighbours.view();
  const Index k = neighbours.columns();
  // Each task has a tally of its own, and a run of the rows whose weights are in the cache.
  const Index tasks =
      std::clamp<Index>((Index{1} << 22) / shape.columns, 1, 4 * executor.concurrency());
  const Index pass = std::min({neighbours.rows(), 256 * tasks, divide_up(Index{1} << 22, k + 1)});
  auto weight_memory = zeros<double>(executor, pass, k + 1);
  auto tally_memory =
      zeros<Tally::Entry>(executor, std::min(tasks, pass), Tally::entries_for(shape.columns));
  const auto tallies = tally_memory.view();
  for (Index first = 0; first < neighbours.rows(); first += pass) {
    const auto weights = weight_memory.view().slice(0, std::min(pass, neighbours.rows() - first));
    weigh_voters(executor, graph.similarities.view().slice(first, weights.rows()), options,
                 weights);
    const Index run = divide_up(weights.rows(), tasks);
    executor.for_each(
        divide_up(weights.rows(), run),
        [=] CANDOR_KERNEL(Index task) {
          Tally tally{&tallies(task, 0)};
          for (Index i = task * run, end = std::min(i + run, weights.rows()); i < end; ++i) {
            cast(tally, first_voter + first + i, weights(i, 0));
            for (Index n = 0; n < k; ++n)
              cast(tally, Index{neighbours(first + i, n)}, weights(i, n + 1));
            count(first + i, tally);
          }
        },
        16 * run * (k + 1));
  }
}

/// `ballots` with weights are a crowd's votes.
template <class E>
VectorIn<SpaceOf<E>, Index> winners(const E& executor, const BasicNeighbourGraph<SpaceOf<E>>& graph,
                                    SetsView ballots, Shape shape, VoteOptions options) {
  auto memory = vector_for<Index>(executor, graph.neighbours.rows());
  Index* labels = memory.data();
  const auto cast = [=] CANDOR_KERNEL(Tally & tally, Index voter, double weight) {
    if (ballots.weights == nullptr) {
      const auto set = ballots[voter];
      for (Index n = 0; n < set.size(); ++n) tally.add(set[n], weight);
      return;
    }
    double total = 0;
    ballots.each(voter, [&](Index /*label*/, double votes) { total += votes; });
    ballots.each(voter, [&](std::int32_t label, double votes) {
      tally.add(label, total > 0 ? weight * (votes / total) : 0);
    });
  };
  hold_votes(executor, graph, shape, options, cast, [=] CANDOR_KERNEL(Index row, Tally & tally) {
    double best = -1;
    Index winner = 0;
    tally.drain([&](Index label, double total) {
      if (total > best || (total == best && label < winner)) winner = label;
      best = std::max(best, total);
    });
    labels[row] = winner;
  });
  return memory;
}

template <class E, class Label, class Space = SpaceOf<E>>
BasicWeightedSets<Space> vote_shares(const E& executor, const BasicNeighbourGraph<Space>& graph,
                                     VectorView<const Label, Space> labels, Index classes,
                                     VoteOptions options) {
  const Index rows = graph.neighbours.rows();
  const Index most = std::min(graph.neighbours.columns() + 1, classes);
  Matrix<std::int32_t, Space> voted_memory(rows, most);
  Matrix<double, Space> total_memory(rows, most);
  auto size_memory = vector_for<Index>(executor, rows);
  const auto voted = voted_memory.view();
  const auto totals = total_memory.view();
  Index* sizes = size_memory.data();
  hold_votes(
      executor, graph, {labels.size(), classes}, options,
      [=] CANDOR_KERNEL(Tally & tally, Index voter, double weight) {
        tally.add(static_cast<std::int32_t>(labels[voter]), weight);
      },
      [=] CANDOR_KERNEL(Index row, Tally & tally) {
        Index size = 0;
        tally.sort();
        tally.drain([&](std::int32_t label, double total) {
          voted(row, size) = label;
          totals(row, size++) = total;
        });
        sizes[row] = size;
      });

  auto offset_memory = offsets_of(executor, rows, [=] CANDOR_KERNEL(Index i) { return sizes[i]; });
  const auto offsets = entries_of(offset_memory);
  auto member_memory = vector_for<std::int32_t>(executor, entry(executor, offsets, rows));
  auto share_memory = vector_for<double>(executor, std::ssize(member_memory));
  std::int32_t* members = member_memory.data();
  double* shares = share_memory.data();
  executor.for_each(
      rows,
      [=] CANDOR_KERNEL(Index i) {
        double all = 0;
        for (Index n = 0; n < sizes[i]; ++n) all += totals(i, n);
        for (Index n = 0; n < sizes[i]; ++n) {
          members[offsets[i] + n] = voted(i, n);
          shares[offsets[i] + n] = totals(i, n) / all;
        }
      },
      4 * most);
  return {classes, std::move(offset_memory), std::move(member_memory), std::move(share_memory)};
}

template <class E, class Ballots>
std::vector<Index> checked_winners(const E& executor, const NeighbourGraph& graph,
                                   const Ballots& ballots, VoteOptions options) {
  check_vote_options("candidate_vote", options);
  check_graph(executor, "candidate_vote", graph, ballots.samples());
  return winners(executor, graph, ballots.view(), {ballots.samples(), ballots.classes()}, options);
}

}  // namespace detail

/// Returns a class for each of the N samples, by a vote of the sample and its neighbours in
/// `graph`. Each voter gives the weight exp(similarity / temperature) to all of its candidates. The
/// class with the most weight wins, and in a tie the lowest. This is the first vote of `pals`.
/// @code
/// candor::NeighbourGraph graph;
/// candor::AutoIndex{}.build_graph(candor::par, features, 15, graph);
/// const auto winners = candor::candidate_vote(candor::par, graph, candidates);
/// @endcode
template <Executor E>
std::vector<Index> candidate_vote(const E& executor, const NeighbourGraph& graph,
                                  const CandidateSets& candidates, VoteOptions options = {}) {
  return detail::checked_winners(executor, graph, candidates, options);
}

/// The same for labels from several annotators. A voter splits its weight in proportion to its
/// `votes`.
template <Executor E>
std::vector<Index> candidate_vote(const E& executor, const NeighbourGraph& graph,
                                  const WeightedSets& votes, VoteOptions options = {}) {
  return detail::checked_winners(executor, graph, votes, options);
}

/// Returns a distribution over the classes for each of the N samples, by a vote of the sample and
/// its neighbours in `graph`. Each voter gives the weight exp(similarity / temperature) to its
/// entry in `labels`. This is the second vote of `pals`, where the labels come from
/// `candidate_vote`.
/// @code
/// candor::NeighbourGraph graph;
/// candor::AutoIndex{}.build_graph(candor::par, features, 15, graph);
/// const candor::WeightedSets posterior = candor::label_vote(candor::par, graph, labels, K);
/// @endcode
template <Executor E, VectorLike S>
WeightedSets label_vote(const E& executor, const NeighbourGraph& graph, const S& labels,
                        Index classes, VoteOptions options = {}) {
  constexpr std::string_view where = "label_vote";
  const auto given = detail::input_vector(labels);
  detail::check_vote_options(where, options);
  detail::check_indices(where, "labels", given, detail::checked_classes(where, classes));
  detail::check_graph(executor, where, graph, given.size());
  return detail::vote_shares(executor, graph, given, classes, options);
}

}  // namespace candor
