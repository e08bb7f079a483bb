#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "candor/estimation/predictor.hpp"
#include "candor/index/auto_index.hpp"
#include "candor/index/detail/check_graph.hpp"

namespace candor {
namespace detail {

/// The graph of some of the centred points. They get a constant last column, so that the cosine
/// tells apart points on one ray, which matters in few dimensions.
template <class E, class Search>
NeighbourGraph graph_among(const E& executor, const Matrix<float>& points,
                           std::span<const Index> rows, Index k, Search& index) {
  require_index<Search, E>();
  const double square =
      sum_of_squares(points) / static_cast<double>(points.rows() * points.columns());
  Matrix<float> lifted(std::ssize(rows), points.columns() + 1,
                       square > 0 ? static_cast<float>(2 * std::sqrt(square)) : 1);
  for (Index n = 0; const Index i : rows)
    std::copy_n(&points(i, 0), points.columns(), &lifted(n++, 0));
  NeighbourGraph graph;
  index.build_graph(executor, std::as_const(lifted).view(), k, graph);
  check_built_graph(executor, graph, lifted.rows());
  return graph;
}

}  // namespace detail

/// For `NeighbourPredictor`.
struct NeighbourPredictorOptions {
  /// At least 1: how many neighbours vote.
  Index k = 20;
};

/// An `OutOfSamplePredictor` by the votes of each row's nearest rows outside its group. A set of
/// copies has one vote. It does not score new rows, since that would take the training rows.
class NeighbourPredictor {
 public:
  template <Executor E, class Search = AutoIndex>
  NeighbourPredictor(const E& executor, const TrainingPoints& rows,
                     NeighbourPredictorOptions options = {}, Search&& index = {})
      : copies_{rows.copies} {
    const Index k = detail::checked("NeighbourPredictor", "k", options.k, detail::positive);
    const std::vector<Index> distinct = copies_.first_rows();
    const auto group = [&](Index set) { return rows.groups.of(VectorView{distinct}[set]); };
    // A row's own group may fill its nearest places. Beyond this many, it has fewer voters.
    constexpr Index most_passed_over = 128;
    std::vector<Index> sizes(static_cast<std::size_t>(rows.groups.size()));
    for (Index set = 0; set < copies_.size(); ++set) ++VectorView{sizes}[group(set)];
    const NeighbourGraph graph =
        detail::graph_among(executor, rows.points, distinct,
                            k + std::min(std::ranges::max(sizes) - 1, most_passed_over), index);
    voters_ = {copies_.size(), std::min(k, graph.neighbours.columns()), none};
    for (Index set = 0; set < voters_.rows(); ++set) {
      for (Index n = 0, kept = 0; n < graph.neighbours.columns() && kept < voters_.columns(); ++n) {
        const std::int32_t other = graph.neighbours(set, n);
        if (group(other) != group(set)) voters_(set, kept++) = other;
      }
    }
  }

  template <Executor E>
  void score(const E& executor, MatrixView<const float> targets, MatrixView<float> scores) const {
    const Index classes = targets.columns();
    detail::check_shape("score", "targets", targets, {copies_.rows(), classes});
    detail::check_shape("score", "scores", scores, {copies_.rows(), classes});
    const std::vector<double> shares = detail::column_means(executor, targets);
    const Matrix<float> ballots = mean_targets(targets);
    Matrix<float> votes(targets.rows(), classes);
    executor.for_each(
        votes.rows(), [&](Index i) { vote(copies_.of(i), ballots, shares, &votes(i, 0)); },
        voters_.columns() * classes);
    detail::write_log_ratios(executor, votes, shares, 0.05, scores);
  }

 private:
  static constexpr std::int32_t none = -1;

  [[nodiscard]] CANDOR_NOINLINE Matrix<float> mean_targets(MatrixView<const float> targets) const {
    Matrix<float> means(copies_.size(), targets.columns());
    for (Index i = 0; i < targets.rows(); ++i) {
      const Index set = copies_.of(i);
      const float share = 1 / static_cast<float>(copies_[set].size());
      for (Index j = 0; j < targets.columns(); ++j) means(set, j) += share * targets(i, j);
    }
    return means;
  }

  /// Nearer voters count more. A missing one votes as all rows do on average.
  CANDOR_NOINLINE void vote(Index set, const Matrix<float>& ballots,
                            const std::vector<double>& shares, float* votes) const {
    const auto weight_at = [](Index rank) { return 1 / static_cast<float>(rank + 5); };
    float total = 0;
    for (Index n = 0; n < voters_.columns(); ++n) total += weight_at(n);
    float missing = 1;
    for (Index n = 0; n < voters_.columns() && voters_(set, n) != none; ++n) {
      const float weight = weight_at(n) / total;
      const float* ballot = &ballots(voters_(set, n), 0);
      for (Index j = 0; j < ballots.columns(); ++j) votes[j] += weight * ballot[j];
      missing -= weight;
    }
    for (const double share : shares)
      *votes++ += std::max(missing, 0.0F) * static_cast<float>(share);
  }

  RowGroups copies_;
  /// For each set of copies, the nearest sets outside its group, and then `none`.
  Matrix<std::int32_t> voters_;
};

}  // namespace candor
