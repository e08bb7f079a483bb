#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

#include "candor/core/neighbour_graph.hpp"
#include "candor/core/random.hpp"
#include "candor/cpu/neighbours/tile.hpp"

namespace candor::detail {

/// A row's matches by their exact scores, the best first.
template <class S>
void rescore(const Points<S>& points, const TopK<S>& best, Index row, std::vector<Match>& matches) {
  matches.clear();
  for (Index n = 0; n < best.k(); ++n) {
    const RowId id = best(row, n).id;
    matches.push_back(id == DuplicateRows::none ? Match{}
                                                : Match{points.score(row, points, id), id});
  }
  std::sort(matches.begin(), matches.end(), [](Match a, Match b) { return a.beats(b); });
}

/// The true neighbours of a few random rows, by which to judge a graph. They never enter it, or the
/// sample would be better than the rest.
template <class S>
class RecallSample {
 public:
  /// `k` is at least 1, and below the number of rows.
  template <class E>
  RecallSample(const E& executor, const RoundedPoints<S>& points, Index k, double recall,
               Random random)
      : points_{&points},
        rows_{draw(points.size(),
                   std::max<double>(
                       {min_rows, min_matches / static_cast<double>(k), rows_to_show(recall)}),
                   random)},
        truth_{executor, std::ssize(rows_), k} {
    const Index share = divide_up(points.size(), executor.concurrency());
    std::vector<TopK<S>> found;
    for (Index first = 0; first < points.size(); first += share) {
      found.emplace_back(executor, truth_.rows(), k);
    }
    for_each_run(executor, points.size(), share, [&](Index first, Index count) {
      search(points, first, first + count, VectorView{found}[first / share]);
    });
    for (const TopK<S>& part : found) {
      for (Index i = 0; i < truth_.rows(); ++i) {
        for (Index n = 0; n < k && part(i, n).id != DuplicateRows::none; ++n)
          truth_.offer(i, part(i, n));
      }
    }
  }

  /// Scores are compared, not ids, so any of several tied rows will do.
  [[nodiscard]] CANDOR_NOINLINE SearchReport judge(const TopK<S>& best) const {
    const Index k = truth_.k();
    double sum = 0;
    double squares = 0;
    std::vector<Match> found;
    for (Index i = 0; i < truth_.rows(); ++i) {
      rescore(*points_, best, VectorView{rows_}[i], found);
      Index hits = 0;
      for (Index n = 0; n < k; ++n)
        hits += VectorView{found}[hits].score == truth_(i, n).score ? 1 : 0;
      const double recall = static_cast<double>(hits) / static_cast<double>(k);
      sum += recall;
      squares += recall * recall;
    }
    const auto count = static_cast<double>(rows_.size());
    const double mean = sum / count;
    const double unsampled = 1 - count / static_cast<double>(points_->size());
    const double variance = std::max(squares / count - mean * mean, 0.0);
    return {SearchKind::approximate, mean, std::sqrt(unsampled * variance / (count - 1))};
  }

 private:
  static constexpr double min_rows = 256;
  static constexpr double min_matches = 3072;

  /// One row from each of `wanted` equal stretches.
  static std::vector<RowId> draw(Index rows, double wanted, Random random) {
    const auto count = static_cast<Index>(std::min(wanted, static_cast<double>(rows)));
    std::vector<RowId> drawn(static_cast<std::size_t>(count));
    for (Index i = 0; i < count; ++i)
      VectorView{drawn}[i] = static_cast<RowId>(draw_from_stretch(i, count, rows, random));
    return drawn;
  }

  void search(const RoundedPoints<S>& points, Index begin, Index end, TopK<S>& found) const {
    constexpr Index block = 256;
    Tile<S> tile{points, true};
    std::vector<RowId> candidates;
    for (Index first = begin; first < end; first += block) {
      candidates.resize(static_cast<std::size_t>(std::min(block, end - first)));
      std::iota(candidates.begin(), candidates.end(), static_cast<RowId>(first));
      tile.across(rows_, candidates);
      for (Index i = 0; i < found.rows(); ++i) {
        tile.offer(i, VectorView{rows_}[i], std::ssize(candidates), found, i);
      }
    }
  }

  const RoundedPoints<S>* points_;
  std::vector<RowId> rows_;
  TopK<S> truth_;
};

}  // namespace candor::detail
