#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "candor/estimation/predictor.hpp"
#include "candor/index/auto_index.hpp"
#include "candor/index/detail/check_graph.hpp"

namespace candor {
namespace detail {

/// Beyond this many rows, estimation trades refinement for time and memory.
inline constexpr Index many_rows = 250'000;

/// Some of the centred points with a constant last column, so that the cosine tells apart points on
/// one ray. That matters in few dimensions.
template <class E>
Matrix<float> lifted(const E& executor, const Matrix<float>& points, std::span<const Index> rows,
                     double squares) {
  const double square = squares / static_cast<double>(points.rows() * points.columns());
  Matrix<float> result(std::ssize(rows), points.columns() + 1,
                       square > 0 ? static_cast<float>(2 * std::sqrt(square)) : 1);
  const auto copy_row = [&](Index n) {
    std::copy_n(&points(VectorView{rows}[n], 0), points.columns(), &result(n, 0));
  };
  executor.for_each(result.rows(), copy_row, points.columns());
  return result;
}

template <class Search>
bool is_usual_index([[maybe_unused]] const Search& index) {
  if constexpr (std::is_same_v<Search, AutoIndex>) return index.options().metric == Metric::cosine;
  return false;
}

/// The graph of some of the points. `AutoIndex` compares about so many `pairs_per_row` at most, or
/// half of that from a `start`.
template <class E, class Search>
KnownGraph graph_among(const E& executor, const Matrix<float>& points,
                       const std::vector<Index>& rows, Index k, Search& index, Index pairs_per_row,
                       const KnownGraph& start = {}) {
  require_index<Search, E>();
  KnownGraph result{{}, rows, sum_of_squares(executor, points)};
  // One more column among so many is not worth a copy of so many rows.
  const bool whole =
      std::ssize(rows) == points.rows() && points.rows() > many_rows && points.columns() >= 64;
  const Matrix<float> copy =
      whole ? Matrix<float>{} : lifted(executor, points, rows, result.squares);
  const MatrixView<const float> searched = whole ? points : copy;
  NeighbourGraph graph;
  if constexpr (std::is_same_v<std::remove_const_t<Search>, AutoIndex>) {
    // Among many rows, the near ones vote about as well as the nearest, which may be hard to find.
    AutoIndexOptions options = index.options();
    const bool warm = start.rows == rows && std::ssize(rows) > options.max_exact_rows;
    if (warm) graph.neighbours = start.neighbours;
    if (options.max_pairs_per_row == 0) options.max_pairs_per_row = pairs_per_row / (warm ? 2 : 1);
    const SearchReport report = AutoIndex{options}.build_graph(executor, searched, k, graph);
    result.is_usual = report.reaches(options.recall) && is_usual_index(index);
  } else {
    index.build_graph(executor, searched, k, graph);
  }
  check_built_graph(executor, graph, searched.rows());
  result.neighbours = std::move(graph.neighbours);
  return result;
}

}  // namespace detail

/// For `NeighbourPredictor`.
struct NeighbourPredictorOptions {
  /// At least 1: how many neighbours vote.
  Index k = 20;
};

/// An `OutOfSamplePredictor` by the votes of each row's nearest rows outside its group. A set of
/// copies has one vote. It does not score new rows, since that would take the training rows.
///
/// @code
/// const candor::LabelShares given{{labels, K}};
/// const auto prepared = candor::prepare_points(candor::par, embeddings, given);
/// const candor::NeighbourPredictor neighbours{candor::par, prepared, {.k = 10}};
/// candor::Matrix<float> scores(samples, K);
/// neighbours.score(candor::par, given.targets(), scores);
/// @endcode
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
    const Index needed = k + std::min(std::ranges::max(sizes) - 1, most_passed_over);
    const auto choose_voters = [&](const detail::KnownGraph& graph) {
      const std::vector<Index>& among = graph.rows;
      const Matrix<std::int32_t>& nearest = graph.neighbours;
      voters_ = {copies_.size(), std::min({k, nearest.columns(), copies_.size() - 1}), none};
      Index short_of = 0;
      for (Index place = 0; place < nearest.rows(); ++place) {
        const Index set = copies_.of(VectorView{among}[place]);
        if (VectorView{distinct}[set] != VectorView{among}[place]) continue;
        std::int32_t* const first = voters_.data() + set * voters_.columns();
        Index kept = 0;
        for (Index n = 0; n < nearest.columns() && kept < voters_.columns(); ++n) {
          const Index other = copies_.of(VectorView{among}[nearest(place, n)]);
          if (group(other) != group(set) && std::count(first, first + kept, other) == 0)
            first[kept++] = static_cast<std::int32_t>(other);
        }
        short_of += voters_.columns() - kept;
      }
      return short_of;
    };
    // The graph in which copies were sought will do, if next to no voter is missing from it.
    const detail::KnownGraph& known = rows.graph;
    const bool covers = known.is_usual && detail::is_usual_index(index) &&
                        known.squares == detail::sum_of_squares(executor, rows.points) &&
                        std::ranges::includes(known.rows, distinct) &&
                        known.neighbours.columns() >= k;
    if (covers && choose_voters(known) <= copies_.size() * k / 1000) return;
    choose_voters(detail::graph_among(executor, rows.points, distinct, needed, index, 1000, known));
  }

  template <Executor E>
  void score(const E& executor, MatrixView<const float> targets, MatrixView<float> scores) const {
    const Index classes = targets.columns();
    detail::check_shape("score", "targets", targets, {copies_.rows(), classes});
    detail::check_shape("score", "scores", scores, {copies_.rows(), classes});
    const std::vector<double> shares = detail::column_means(executor, targets);
    const Matrix<float> ballots = mean_targets(targets);
    Matrix<float> votes(targets.rows(), classes);
    const auto vote = [&](Index i) {
      float* own = &votes(i, 0);
      add_missing(shares, own, each_voter(i, [&](Index set, float weight) {
                    detail::each_entry(ballots.row(set),
                                       [=](Index j, float x) { own[j] += weight * x; });
                  }));
    };
    executor.for_each(votes.rows(), vote, voters_.columns() * classes);
    detail::write_log_ratios(executor, votes, shares, floor, scores);
  }

  /// @cond
  /// The scores of some rows alone, for `targets` that have these classes' `shares`.
  template <Executor E>
  void score_rows(const E& executor, const detail::ClassRows& targets,
                  const std::vector<double>& shares, std::span<const Index> rows,
                  MatrixView<float> scores) const {
    // No ballot of a set of copies is kept here, so a few of them stand for all.
    constexpr Index most_copies = 32;
    const auto vote = [&](Index n) {
      float* own = &scores(n, 0);
      std::fill_n(own, scores.columns(), 0.0F);
      float rest = 0;
      add_missing(shares, own, each_voter(VectorView{rows}[n], [&](Index set, float weight) {
                    const VectorView copies{copies_[set]};
                    const Index count = std::min(copies.size(), most_copies);
                    for (Index c = 0; c < count; ++c) {
                      rest += targets.add_named(copies[c * copies.size() / count],
                                                weight / static_cast<float>(count), own);
                    }
                  }));
      targets.add_shares(rest, own);
    };
    executor.for_each(scores.rows(), vote, scores.columns());
    detail::write_log_ratios(executor, scores, shares, floor, scores);
  }
  /// @endcond

 private:
  static constexpr double floor = 0.05;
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

  /// Calls `visit(set, weight)` for a row's voters, of which nearer ones count more. Returns the
  /// weight of those that are missing.
  template <class Visit>
  float each_voter(Index row, Visit visit) const {
    const auto weight_at = [](Index rank) { return 1 / static_cast<float>(rank + 5); };
    float total = 0;
    for (Index n = 0; n < voters_.columns(); ++n) total += weight_at(n);
    const Index set = copies_.of(row);
    float missing = 1;
    Index n = 0;
    for (; n < voters_.columns() && voters_(set, n) != none; ++n) {
      visit(voters_(set, n), weight_at(n) / total);
      missing -= weight_at(n) / total;
    }
    return n > 0 && n == voters_.columns() ? 0 : missing;
  }

  /// A missing voter votes as all rows do on average.
  static void add_missing(const std::vector<double>& shares, float* votes, float weight) {
    if (weight == 0) return;
    for (const double share : shares) *votes++ += weight * static_cast<float>(share);
  }

  RowGroups copies_;
  /// For each set of copies, the nearest sets outside its group, and then `none`.
  Matrix<std::int32_t> voters_;
};

}  // namespace candor
