#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "candor/cuda/label/samples.cuh"
#include "candor/cuda/neighbours/graph.cuh"
#include "candor/label/votes.hpp"

// The votes of label/votes.hpp. A thread has no room for a tally by class, so it merges its voters'
// sorted ballots instead. Each total still adds up its voters in their order.
namespace candor::detail {

inline constexpr std::int32_t no_class = max_classes;

/// Sets with at most one class more each, as `augment_candidates` makes them.
struct AugmentedSets {
  SetsView sets;
  /// `no_class`, or one that is not in the sample's set. Null if there are none.
  const std::int32_t* extra;

  [[nodiscard]] __device__ std::int32_t extra_of(Index sample) const {
    return extra != nullptr ? extra[sample] : no_class;
  }

  /// The lowest class above `label`, or `no_class`.
  [[nodiscard]] __device__ std::int32_t after(Index sample, std::int32_t label) const {
    const Index place = sets.first_from(sample, label + 1);
    const std::int32_t member = place < sets.offsets[sample + 1] ? sets.members[place] : no_class;
    return extra_of(sample) > label ? std::min(extra_of(sample), member) : member;
  }

  [[nodiscard]] __device__ double share(Index sample, std::int32_t label) const {
    return extra_of(sample) == label || sets.find(sample, label) >= 0 ? 1 : 0;
  }
};

struct CrowdBallots {
  SetsView sets;
  /// The `crowd_share` of each member.
  const double* shares;

  [[nodiscard]] __device__ std::int32_t after(Index sample, std::int32_t label) const {
    return AugmentedSets{sets, nullptr}.after(sample, label);
  }

  [[nodiscard]] __device__ double share(Index sample, std::int32_t label) const {
    const Index place = sets.find(sample, label);
    return place < 0 ? 0 : shares[place];
  }
};

struct SingleBallots {
  const std::int32_t* labels;

  [[nodiscard]] __device__ std::int32_t after(Index sample, std::int32_t label) const {
    return labels[sample] > label ? labels[sample] : no_class;
  }

  [[nodiscard]] __device__ double share(Index sample, std::int32_t label) const {
    return labels[sample] == label ? 1 : 0;
  }
};

struct Voters {
  MatrixView<const std::int32_t> neighbours;
  /// The weight of the row itself, and then those of its neighbours.
  MatrixView<const double> weights;

  /// Calls `visit(label, total)` for each class with a vote, the lowest first.
  template <class Ballots, class Visit>
  __device__ void tally(Index row, const Ballots& ballots, Visit visit) const {
    const auto voter = [&](Index n) { return n == 0 ? row : Index{neighbours(row, n - 1)}; };
    for (std::int32_t label = -1;;) {
      std::int32_t next = no_class;
      for (Index n = 0; n < weights.columns(); ++n)
        next = std::min(next, ballots.after(voter(n), label));
      if (next == no_class) return;
      label = next;
      double total = 0;
      for (Index n = 0; n < weights.columns(); ++n)
        total += weights(row, n) * ballots.share(voter(n), label);
      visit(label, total);
    }
  }
};

/// An entry of a posterior.
struct Vote {
  double share;
  std::int32_t label;
};

/// A posterior with room for a class per voter. A row's classes rise, and end in `no_class` if they
/// leave room.
struct PosteriorView {
  MatrixView<const Vote> votes;

  __device__ double operator()(Index row, Index label) const {
    for (Index n = 0; n < votes.columns() && votes(row, n).label <= label; ++n) {
      if (votes(row, n).label == label) return votes(row, n).share;
    }
    return 0;
  }

  [[nodiscard]] __device__ std::int32_t top(Index row) const {
    Vote best = votes(row, 0);
    for (Index n = 1; n < votes.columns(); ++n)
      best = votes(row, n).share > best.share ? votes(row, n) : best;
    return best.label;
  }
};

inline WeightedSets unpacked(const Matrix<Vote>& votes, Index classes) {
  CandidateSets support{classes};
  std::vector<double> shares;
  std::vector<std::int32_t> set;
  for (Index i = 0; i < votes.rows(); ++i) {
    set.clear();
    for (Index n = 0; n < votes.columns() && votes(i, n).label != no_class; ++n) {
      set.push_back(votes(i, n).label);
      shares.push_back(votes(i, n).share);
    }
    support.push_back(set);
  }
  return {std::move(support), std::move(shares)};
}

inline Matrix<Vote> packed(const WeightedSets& posterior) {
  Index most = 0;
  for (Index i = 0; i < posterior.samples(); ++i) most = std::max(most, std::ssize(posterior[i]));
  Matrix<Vote> votes(posterior.samples(), most, {0, no_class});
  for (Index i = 0; i < posterior.samples(); ++i) {
    Index n = 0;
    for (const std::int32_t label : posterior.support()[i])
      votes(i, n++) = {posterior(i, label), label};
  }
  return votes;
}

/// Both votes on a graph, which it checks first.
template <class Ballots>
DeviceMatrix<Vote> vote_on_device(const Cuda& executor, const DeviceNeighbourGraph& graph,
                                  Shape shape, Ballots ballots, VoteOptions options) {
  check_graph_on_device(executor, "candidate_vote", graph, shape.rows);
  const auto similarities = graph.similarities.view();
  DeviceMatrix<double> weight_memory{shape.rows, similarities.columns() + 1};
  const auto weights = local(weight_memory.view());
  executor.for_each(shape.rows, [=] __device__(Index i) {
    const auto similarity = [&](Index n) {
      return n == 0 ? options.own_similarity : static_cast<double>(similarities(i, n - 1));
    };
    double top = similarity(0);
    for (Index n = 1; n < weights.columns(); ++n) top = std::max(top, similarity(n));
    for (Index n = 0; n < weights.columns(); ++n) {
      weights(i, n) =
          voter_weight(Lanes<OneLane<double>>{similarity(n) - top}, options.temperature).raw;
    }
  });
  const Voters voters{local(graph.neighbours.view()), weights};

  const auto winner_memory = executor.scratch<std::int32_t>(shape.rows);
  std::int32_t* winners = winner_memory.data();
  executor.for_each(shape.rows, [=] __device__(Index i) {
    double best = -1;
    voters.tally(i, ballots, [&](std::int32_t label, double total) {
      if (total > best) winners[i] = label;
      best = std::max(best, total);
    });
  });

  DeviceMatrix<Vote> posterior{shape.rows, std::min(weights.columns(), shape.columns)};
  const auto votes = posterior.view();
  executor.for_each(shape.rows, [=] __device__(Index i) {
    Index size = 0;
    double all = 0;
    voters.tally(i, SingleBallots{winners}, [&](std::int32_t label, double total) {
      votes(i, size++) = {total, label};
      all += total;
    });
    for (Index n = 0; n < size; ++n) votes(i, n).share /= all;
    for (Index n = size; n < votes.columns(); ++n) votes(i, n) = {0, no_class};
  });
  executor.synchronize();
  return posterior;
}

}  // namespace candor::detail
