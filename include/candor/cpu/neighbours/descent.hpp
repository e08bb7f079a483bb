#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "candor/core/neighbour_graph.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/cpu/neighbours/cells.hpp"
#include "candor/cpu/neighbours/links.hpp"
#include "candor/cpu/neighbours/recall.hpp"

namespace candor::detail {

/// NN-Descent (Dong, Charikar and Li 2011): rows that share a neighbour are compared, round after
/// round.
///
/// Which pairs are compared is settled before each round, and a list does not depend on the order
/// of its offers, so the outcome does not depend on the threads.
template <class S>
class Descent {
 public:
  /// If the goal ends the search before its first round, `graph` stays as it was.
  template <class E, class T>
  static SearchReport build_graph(const E& executor, MatrixView<const T> features, Index k,
                                  const DescentGoal& goal, NeighbourGraph& graph) {
    const RoundedPoints<S> points{
        executor, {executor, "ApproximateIndex", "features", features, goal.metric}};
    k = std::min(k, std::max<Index>(points.size() - 1, 0));
    if (k == 0) {
      graph.resize(points.size(), 0);
      return {.kind = SearchKind::approximate};
    }
    Descent descent{executor, points, k, goal, graph.neighbours};
    const SearchReport report = descent.run(executor);
    if (descent.complete_) descent.write(executor, graph);
    return report;
  }

 private:
  using Ids = std::span<const RowId>;

  /// Each has a cache line of its own, or the threads would fight over the lines.
  struct alignas(cache_line) Lock {
    std::atomic<bool> held{false};
  };

  static constexpr Index least_degree = 16;

  static constexpr Index max_cell = 384;
  static constexpr int max_splits = 10;

  template <class E>
  Descent(const E& executor, const RoundedPoints<S>& points, Index k, const DescentGoal& goal,
          MatrixView<const RowId> earlier)
      : points_{&points},
        earlier_{earlier.rows() == points.size() ? earlier : MatrixView<const RowId>{}},
        k_{k},
        goal_{goal},
        random_{random_for(Stream::neighbours, goal.seed, fingerprint(earlier_))},
        degree_{std::min(std::clamp(k, least_degree, 2 * least_degree), points.size() - 1)},
        best_{executor, points.size(), std::max(k, degree_)},
        locks_(static_cast<std::size_t>(points.size())) {}

  [[nodiscard]] Index size() const { return points_->size(); }

  /// Each graph of a series gets other cells, and is judged on other rows.
  static Index fingerprint(MatrixView<const RowId> graph) {
    Index total = 0;
    for (Index row = 0; !graph.empty() && row < graph.rows(); ++row) {
      total += graph(row, graph.columns() - 1);
    }
    return total;
  }

  template <class E>
  SearchReport run(const E& executor) {
    const RecallSample<S> sample{executor, *points_, k_, goal_.recall, Random{random_.bits()}};
    if (!earlier_.empty()) start_from(executor);
    // A split into cells is a small step and a round a large one, so splits go on until one round
    // is likely to finish. Even a good start gets one, for rows that have moved far.
    for (int split = 0; split < max_splits; ++split) {
      const double before = sample.judge(best_).recall;
      join_cells(executor);
      const double after = sample.judge(best_).recall;
      if (split == 0) expected_pairs_ = pairs_after(after);
      if (!is_worth(expected_pairs_ - static_cast<double>(pairs_))) return sample.judge(best_);
      // After a single split no link leaves its cell, and a round would find nothing.
      const bool fruitless = split > 0 && 1 - after > 0.9 * (1 - before);
      if (budget_spent() || after >= std::min(0.89, goal_.recall) || fruitless) break;
    }
    fill_gaps(executor);
    complete_ = true;

    Index last_pairs = 0;
    for (std::optional<double> last_recall;;) {
      const SearchReport report = sample.judge(best_);
      if (budget_spent() || report.reaches(goal_.recall)) return report;
      const auto spent = static_cast<double>(pairs_ - std::exchange(last_pairs, pairs_));
      if (last_recall && !is_worth(spent * rounds_left(*last_recall, report.recall))) return report;
      if (last_recall && has_stalled(*last_recall, report.recall)) {
        if (degree_ == std::min(goal_.max_degree, size() - 1)) return report;
        widen(executor);
      }
      last_recall = report.recall;
      links_.take(executor, best_, degree_);
      join_neighbourhoods(executor, links_);
      if (is_a_split_short(sample.judge(best_))) join_cells(executor);
    }
  }

  /// It also reports the progress.
  [[nodiscard]] bool budget_spent() const {
    const double share = static_cast<double>(pairs_) / goal_.max_pairs;
    if (goal_.on_progress) goal_.on_progress(std::min(share, 1.0));
    return share > 1;
  }

  [[nodiscard]] bool is_worth(double pairs) const {
    const double budget = goal_.max_pairs - static_cast<double>(pairs_);
    return !goal_.is_worth || goal_.is_worth(std::min(pairs, budget));
  }

  /// The pairs that the whole search takes if its first split has this recall. The rule is fitted
  /// to images, learned features, clusters and noise, and is seldom off by more than a half.
  [[nodiscard]] double pairs_after(double recall) const {
    recall = std::max(recall, 1e-3);
    return static_cast<double>(size()) * std::min(400 / recall, 1000 + 22 / (recall * recall));
  }

  /// How many more rounds like the last it takes, if each finds the same share of what is missing.
  /// Early rounds gain speed, and so do not tell.
  [[nodiscard]] double rounds_left(double before, double after) const {
    if (before < 0.8 || after >= goal_.recall) return 0;
    return std::log((1 - after) / (1 - goal_.recall)) /
           std::max(std::log((1 - before) / (1 - after)), 1e-3);
  }

  /// A split finds about a quarter of what is missing.
  [[nodiscard]] bool is_a_split_short(SearchReport report) const {
    return !report.reaches(goal_.recall) && report.reaches(1 - (1 - goal_.recall) / 0.75);
  }

  /// Gains shrink from round to round, so a small one will not be followed by enough.
  [[nodiscard]] bool has_stalled(double before, double after) const {
    return after - before <= std::min(0.5 * (1 - after), 0.2 * after);
  }

  /// Earlier neighbours are only hints: they are scored anew, and an id that is none is skipped.
  template <class E>
  void start_from(const E& executor) {
    const std::vector<RowId> order = order_by_links(earlier_);
    const auto offer_hints = [&](Index place) {
      const RowId row = VectorView{order}[place];
      for (Index n = 0; n < earlier_.columns(); ++n) offer(row, earlier_(row, n));
    };
    executor.for_each(size(), offer_hints, earlier_.columns() * points_->rows().columns());
  }

  /// Gives a list that is still short the rows that follow its own.
  template <class E>
  void fill_gaps(const E& executor) {
    const auto fill = [&](Index row) {
      for (Index step = 1; best_(row, best_.k() - 1).id == DuplicateRows::none; ++step) {
        offer(row, (row + step) % size());
      }
    };
    executor.for_each(size(), fill, best_.k());
  }

  void offer(Index row, Index other) {
    if (other == row || !is_index(other, size())) return;
    best_.offer(row, {points_->quick_score(row, other), static_cast<RowId>(other)});
  }

  /// More links lead out of a dead end, and new cells join parts of the graph that have no link.
  template <class E>
  void widen(const E& executor) {
    degree_ = std::min({degree_ + degree_ / 2, goal_.max_degree, size() - 1});
    TopK<S> wider{executor, size(), std::max(k_, degree_)};
    const auto copy = [&](Index row) {
      for (Index n = 0; n < best_.k(); ++n) wider.offer(row, best_(row, n));
    };
    executor.for_each(size(), copy, 16 * best_.k());
    best_ = std::move(wider);
    join_cells(executor);
    fill_gaps(executor);
  }

  template <class E>
  void join_cells(const E& executor) {
    std::vector<RowId> ids(locks_.size());
    std::iota(ids.begin(), ids.end(), 0);
    for_each_cell(executor, *points_, ids, max_cell, random_.bits(), [&](Ids cell) {
      Tile<S> tile{*points_};
      pairs_ += local_join(tile, cell, std::ssize(cell));
    });
  }

  template <class E>
  void join_neighbourhoods(const E& executor, const Links<S>& links) {
    for_each_run(executor, size(), 1024, [&](Index first, Index count) {
      Tile<S> tile{*points_};
      Index pairs = 0;
      Neighbourhood neighbourhood;
      const VectorView<const RowId> rows = VectorView{links.order()}.slice(first, count);
      for (Index at = 0; at < count; ++at) {
        links.prefetch(rows[std::min(at + 1, count - 1)]);
        for (Index number = 0; number < links.neighbourhoods(rows[at]); ++number) {
          links.find_neighbourhood(rows[at], number, neighbourhood);
          pairs += local_join(tile, neighbourhood.members, neighbourhood.fresh);
        }
      }
      pairs_ += pairs;
    });
  }

  /// The first `fresh` members are compared with all others. Returns how many pairs that makes.
  Index local_join(Tile<S>& tile, Ids members, Index fresh) {
    const Index count = std::ssize(members);
    if (fresh == 0) return 0;
    for (const RowId id : members) {
      best_.prefetch(id);
      prefetch(&VectorView{locks_}[id]);
    }
    tile.among(members, fresh);
    for (Index i = 0; i < count; ++i) {
      const RowId id = VectorView{members}[i];
      std::atomic<bool>& lock = VectorView{locks_}[id].held;
      while (lock.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
      tile.offer(i, id, i < fresh ? count : fresh, best_, id);
      lock.store(false, std::memory_order_release);
    }
    return fresh * (2 * count - fresh - 1) / 2;
  }

  template <class E>
  void write(const E& executor, NeighbourGraph& graph) const {
    graph.resize(size(), k_);
    // Rows that are linked share their matches, and find them in the cache.
    const VectorView order{links_.order()};
    for_each_run(executor, size(), 1024, [&](Index first, Index count) {
      std::vector<Match> matches;
      for (Index place = first; place < first + count; ++place) {
        const Index row = order.empty() ? place : order[place];
        rescore(*points_, best_, row, matches);
        for (Index n = 0; n < k_; ++n) {
          graph.neighbours(row, n) = VectorView{matches}[n].id;
          graph.similarities(row, n) = points_->similarity(VectorView{matches}[n].score);
        }
      }
    });
  }

  const RoundedPoints<S>* points_;
  MatrixView<const RowId> earlier_;
  Index k_;
  DescentGoal goal_;
  Random random_;
  /// How many of a row's best matches are links. Its list holds k of them if that is more.
  Index degree_;
  /// By quick scores.
  TopK<S> best_;
  Links<S> links_;
  LargeVector<Lock> locks_;
  std::atomic<Index> pairs_{0};
  double expected_pairs_ = 0;
  /// Whether every list is full.
  bool complete_ = false;
};

}  // namespace candor::detail
