#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/core/ranks.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/core/weighted_sets.hpp"
#include "candor/index/detail/check_graph.hpp"
#include "candor/math/exponential.hpp"
#include "candor/math/transform.hpp"

// The two votes of PALS. Each row votes with its neighbours, in time and memory of N k, not N K.
namespace candor {

/// For `candidate_vote` and `label_vote`.
struct VoteOptions {
  /// Above 0: a voter has the weight exp(similarity / temperature). The default is for the cosine.
  double temperature = 0.1;
  /// That of a row to itself: 1 for cosine, and 0 for `Metric::euclidean`.
  double own_similarity = 1;
};

namespace detail {

inline void check_vote_options(std::string_view where, VoteOptions options) {
  checked(where, "temperature", options.temperature, positive);
  checked(where, "own_similarity", options.own_similarity, finite);
}

/// The weight that each class has been given. Clearing costs only as much as voting did.
class Tally {
 public:
  explicit Tally(Index classes)
      : totals_(static_cast<std::size_t>(classes), unseen), labels_(totals_.size() + 1) {}

  /// It has no branch, since whether a class is new cannot be predicted.
  void add(std::int32_t label, double weight) {
    double& total = VectorView{totals_}[label];
    labels_[count_] = label;
    count_ += static_cast<std::size_t>(std::signbit(total));
    total += weight;
  }

  /// Makes `drain` begin with the lowest class.
  void sort() { std::sort(labels_.data(), labels_.data() + count_); }

  /// Calls `visit(label, total)` for each class with a vote, and starts afresh.
  template <class Visit>
  void drain(Visit visit) {
    for (const std::int32_t label : std::span{labels_}.first(std::exchange(count_, 0))) {
      visit(label, std::exchange(VectorView{totals_}[label], unseen));
    }
  }

 private:
  /// Adding any weight, even 0, clears its sign.
  static constexpr double unseen = -0.0;

  std::vector<double> totals_;
  std::vector<std::int32_t> labels_;
  std::size_t count_ = 0;
};

/// Weights are relative to a row's largest, so that no temperature overflows them.
template <class B>
CANDOR_HOST_DEVICE Lanes<B> voter_weight(Lanes<B> gap_to_largest, double temperature) {
  return exp_bounded(gap_to_largest / temperature);
}

struct VoterWeight {
  double temperature;
  auto operator()(auto gap) const { return voter_weight(gap, temperature); }
};

/// The part of a voter's weight that goes to a class with `count` of its annotators' `total` votes.
CANDOR_HOST_DEVICE inline double crowd_share(double count, double total) {
  return total > 0 ? std::abs(count / total) : 0;
}

/// For `count` rows from `first` on, the weight of the row itself and then those of its neighbours.
template <class E>
Matrix<double> voter_weights(const E& executor, const NeighbourGraph& graph, Index first,
                             Index count, VoteOptions options) {
  const Index k = graph.similarities.columns();
  Matrix<double> weights(count, k + 1, options.own_similarity);
  for (Index i = 0; i < count; ++i) {
    double* row = &weights(i, 0);
    std::copy_n(graph.similarities.data() + (first + i) * k, k, row + 1);
    const double top = *std::max_element(row, row + k + 1);
    for (Index n = 0; n <= k; ++n) row[n] -= top;
  }
  const VectorView all{weights.data(), count * (k + 1)};
  transform(executor, VoterWeight{options.temperature}, all, all);
  return weights;
}

/// For each row of the graph, calls `cast(tally, voter, weight)` for itself and its neighbours,
/// then `count(row, tally)`. The voters are among `shape.rows` samples.
template <class E, class Cast, class Count>
void hold_votes(const E& executor, const NeighbourGraph& graph, Shape shape, VoteOptions options,
                Cast cast, Count count) {
  const Index first_voter = own_rows(executor, shape.rows).first;
  constexpr Index run = 512;
  const Index rows = graph.neighbours.rows();
  const Index k = graph.neighbours.columns();
  const auto vote = [&](Index at) {
    const Index first = at * run;
    const Matrix<double> weights =
        voter_weights(executor, graph, first, std::min(run, rows - first), options);
    Tally tally{shape.columns};
    for (Index i = 0; i < weights.rows(); ++i) {
      cast(tally, first_voter + first + i, weights(i, 0));
      for (Index n = 0; n < k; ++n) {
        cast(tally, Index{graph.neighbours(first + i, n)}, weights(i, n + 1));
      }
      count(first + i, tally);
    }
  };
  executor.for_each(divide_up(rows, run), vote, 16 * run * (k + 1));
}

template <class E, class Cast>
std::vector<Index> winners(const E& executor, const NeighbourGraph& graph,
                           const CandidateSets& sets, VoteOptions options, Cast cast) {
  check_vote_options("candidate_vote", options);
  check_graph(executor, "candidate_vote", graph, sets.samples());
  std::vector<Index> labels(static_cast<std::size_t>(graph.neighbours.rows()));
  hold_votes(executor, graph, {sets.samples(), sets.classes()}, options, cast,
             [&](Index row, Tally& tally) {
               double best = -1;
               Index winner = 0;
               tally.drain([&](Index label, double total) {
                 if (total > best || (total == best && label < winner)) winner = label;
                 best = std::max(best, total);
               });
               VectorView{labels}[row] = winner;
             });
  return labels;
}

}  // namespace detail

/// The first vote: each voter gives its weight to all of its candidates. Returns each row's winner,
/// which is the lowest class in a tie.
template <Executor E>
std::vector<Index> candidate_vote(const E& executor, const NeighbourGraph& graph,
                                  const CandidateSets& candidates, VoteOptions options = {}) {
  return detail::winners(executor, graph, candidates, options,
                         [&](detail::Tally& tally, Index voter, double weight) {
                           for (const std::int32_t label : candidates[voter]) {
                             tally.add(label, weight);
                           }
                         });
}

/// The first vote for crowd labels: a voter splits its weight as its annotators split their
/// `votes`.
template <Executor E>
std::vector<Index> candidate_vote(const E& executor, const NeighbourGraph& graph,
                                  const WeightedSets& votes, VoteOptions options = {}) {
  return detail::winners(executor, graph, votes.support(), options,
                         [&](detail::Tally& tally, Index voter, double weight) {
                           const std::span<const double> counts = votes[voter];
                           const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
                           auto count = counts.begin();
                           for (const std::int32_t label : votes.support()[voter]) {
                             tally.add(label, weight * detail::crowd_share(*count++, total));
                           }
                         });
}

/// The second vote: each voter gives its weight to its label. Returns each row's shares, which sum
/// to 1.
template <Executor E, VectorLike S>
WeightedSets label_vote(const E& executor, const NeighbourGraph& graph, const S& labels,
                        Index classes, VoteOptions options = {}) {
  constexpr std::string_view where = "label_vote";
  const auto given = detail::input_vector(labels);
  detail::check_vote_options(where, options);
  detail::check_indices(where, "labels", given, detail::checked_classes(where, classes));
  detail::check_graph(executor, where, graph, given.size());

  const Index most = std::min(graph.neighbours.columns() + 1, classes);
  const Index rows = graph.neighbours.rows();
  Matrix<std::int32_t> voted(rows, most);
  Matrix<double> totals(rows, most);
  std::vector<Index> sizes(static_cast<std::size_t>(rows));
  detail::hold_votes(
      executor, graph, {given.size(), classes}, options,
      [&](detail::Tally& tally, Index voter, double weight) {
        tally.add(static_cast<std::int32_t>(given[voter]), weight);
      },
      [&](Index row, detail::Tally& tally) {
        Index& size = VectorView{sizes}[row];
        tally.sort();
        tally.drain([&](std::int32_t label, double total) {
          voted(row, size) = label;
          totals(row, size++) = total;
        });
      });

  CandidateSets support{classes};
  std::vector<double> shares;
  shares.reserve(static_cast<std::size_t>(std::accumulate(sizes.begin(), sizes.end(), Index{0})));
  for (Index i = 0; i < rows; ++i) {
    const Index size = VectorView{sizes}[i];
    const double all = std::accumulate(&totals(i, 0), &totals(i, 0) + size, 0.0);
    support.push_back(voted.row(i).slice(0, size));
    for (Index n = 0; n < size; ++n) shares.push_back(totals(i, n) / all);
  }
  return {std::move(support), std::move(shares)};
}

}  // namespace candor
