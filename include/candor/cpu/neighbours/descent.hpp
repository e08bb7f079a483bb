#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "candor/core/neighbour_graph.hpp"
#include "candor/cpu/neighbours/cells.hpp"
#include "candor/cpu/neighbours/links.hpp"
#include "candor/cpu/neighbours/recall.hpp"

namespace candor::detail {

/// NN-Descent (Dong, Charikar and Li 2011): rows that share a neighbour meet, round after round.
///
/// Who meets is settled before each round, and a list does not depend on the order of its offers,
/// so the outcome does not depend on the threads.
template <class S>
class Descent {
 public:
  template <class E, class T>
  static SearchReport build_graph(const E& executor, MatrixView<const T> features, Index k,
                                  const DescentGoal& goal, NeighbourGraph& graph) {
    const Points<S> points{executor, "ApproximateIndex", "features", features, goal.metric};
    k = std::min(k, std::max<Index>(points.size() - 1, 0));
    if (k == 0) {
      graph.resize(points.size(), 0);
      return {.kind = SearchKind::approximate};
    }
    Descent descent{executor, points, k, goal};
    const SearchReport report = descent.run(executor, graph.neighbours);
    descent.write(executor, graph);
    return report;
  }

 private:
  using Ids = std::span<const RowId>;

  /// Each has a cache line of its own, or the threads would fight over the lines.
  struct alignas(cache_line) Lock {
    std::atomic<bool> held{false};
  };

  static constexpr Index least_degree = 16;
  static constexpr Index max_degree = 256;
  static constexpr Index max_cell = 384;
  static constexpr int max_splits = 5;

  template <class E>
  Descent(const E& executor, const Points<S>& points, Index k, const DescentGoal& goal)
      : points_{&points},
        k_{k},
        goal_{goal},
        random_{random_for(Stream::neighbours, goal.seed, 0)},
        degree_{std::min(std::clamp(k, least_degree, 2 * least_degree), points.size() - 1)},
        best_{executor, points.size(), std::max(k, degree_)},
        locks_(static_cast<std::size_t>(points.size())) {}

  [[nodiscard]] Index size() const { return points_->size(); }

  template <class E>
  SearchReport run(const E& executor, const Matrix<RowId>& earlier) {
    const RecallSample<S> sample{executor, *points_, k_, Random{random_.bits()}};
    if (earlier.rows() == size() && earlier.columns() > 0) start_from(executor, earlier);
    // Cells gain more for their time than rounds do, until the graph is fairly good.
    const double enough = std::min(0.75, goal_.recall);
    for (int split = 0; split < max_splits && !sample.judge(best_).reaches(enough); ++split) {
      meet_in_cells(executor);
    }
    fill_gaps(executor);

    Links<S> links;
    for (std::optional<double> last_recall;;) {
      const SearchReport report = sample.judge(best_);
      if (report.reaches(goal_.recall) || static_cast<double>(pairs_) > goal_.max_pairs) {
        return report;
      }
      if (last_recall && has_stalled(*last_recall, report.recall)) {
        if (degree_ == std::min(max_degree, size() - 1)) return report;
        widen(executor);
      }
      last_recall = report.recall;
      links.take(executor, best_, degree_);

      meet_in_circles(executor, links);
    }
  }

  /// Gains shrink from round to round, so a small one will not be followed by enough.
  [[nodiscard]] bool has_stalled(double before, double after) const {
    return after - before <= std::min(0.5 * (1 - after), 0.2 * after);
  }

  /// Earlier neighbours are only hints: they are scored anew, and an id that is none is skipped.
  template <class E>
  void start_from(const E& executor, const Matrix<RowId>& earlier) {
    const std::vector<RowId> order = order_by_links(earlier);
    const auto offer_hints = [&](Index place) {
      const RowId row = VectorView{order}[place];
      for (Index n = 0; n < earlier.columns(); ++n) offer(row, earlier(row, n));
    };
    executor.for_each(size(), offer_hints, earlier.columns() * points_->rows().columns());
  }

  /// Gives a list that is still short the rows that follow its own.
  template <class E>
  void fill_gaps(const E& executor) {
    const auto fill = [&](Index row) {
      for (Index step = 1; best_(row, best_.k() - 1).id == Twins::none; ++step) {
        offer(row, (row + step) % size());
      }
    };
    executor.for_each(size(), fill, best_.k());
  }

  void offer(Index row, Index other) {
    if (other == row || !is_index(other, size())) return;
    best_.offer(row, {points_->score(row, *points_, other), static_cast<RowId>(other)});
  }

  /// More links lead out of a dead end, and new cells join parts of the graph that have no link.
  template <class E>
  void widen(const E& executor) {
    degree_ = std::min({degree_ + degree_ / 2, max_degree, size() - 1});
    TopK<S> wider{executor, size(), std::max(k_, degree_)};
    const auto copy = [&](Index row) {
      for (Index n = 0; n < best_.k(); ++n) wider.offer(row, best_(row, n));
    };
    executor.for_each(size(), copy, 16 * best_.k());
    best_ = std::move(wider);
    meet_in_cells(executor);
    fill_gaps(executor);
  }

  template <class E>
  void meet_in_cells(const E& executor) {
    std::vector<RowId> ids(locks_.size());
    std::iota(ids.begin(), ids.end(), 0);
    for_each_cell(executor, *points_, ids, max_cell, random_.bits(), [&](Ids cell) {
      Meeting<S> meeting{*points_};
      pairs_ += meet(meeting, cell, std::ssize(cell));
    });
  }

  template <class E>
  void meet_in_circles(const E& executor, const Links<S>& links) {
    for_each_run(executor, size(), 1024, [&](Index first, Index count) {
      Meeting<S> meeting{*points_};
      Index pairs = 0;
      Circle circle;
      const VectorView<const RowId> rows = VectorView{links.order()}.slice(first, count);
      for (Index at = 0; at < count; ++at) {
        links.prefetch(rows[std::min(at + 1, count - 1)]);
        for (Index number = 0; number < links.circles(rows[at]); ++number) {
          links.find_circle(rows[at], number, circle);
          pairs += meet(meeting, circle.members, circle.fresh);
        }
      }
      pairs_ += pairs;
    });
  }

  /// The first `fresh` members meet all others. Returns how many pairs that makes.
  Index meet(Meeting<S>& meeting, Ids members, Index fresh) {
    const Index count = std::ssize(members);
    if (fresh == 0) return 0;
    for (const RowId id : members) {
      best_.prefetch(id);
      prefetch(&VectorView{locks_}[id]);
    }
    meeting.among(members, fresh);
    for (Index i = 0; i < count; ++i) {
      const RowId id = VectorView{members}[i];
      std::atomic<bool>& lock = VectorView{locks_}[id].held;
      while (lock.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
      meeting.offer(i, id, i < fresh ? count : fresh, best_, id);
      lock.store(false, std::memory_order_release);
    }
    return fresh * (2 * count - fresh - 1) / 2;
  }

  template <class E>
  void write(const E& executor, NeighbourGraph& graph) const {
    graph.resize(size(), k_);
    const auto write_row = [&](Index row) {
      for (Index n = 0; n < k_; ++n) {
        graph.neighbours(row, n) = best_(row, n).id;
        graph.similarities(row, n) = points_->similarity(best_(row, n).score);
      }
    };
    executor.for_each(size(), write_row, k_);
  }

  const Points<S>* points_;
  Index k_;
  DescentGoal goal_;
  Random random_;
  /// How many of a row's best matches are links. Its list holds k of them if that is more.
  Index degree_;
  TopK<S> best_;
  LargeVector<Lock> locks_;
  std::atomic<Index> pairs_{0};
};

}  // namespace candor::detail
