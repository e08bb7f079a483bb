#pragma once

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>
#include <vector>

#include "candor/core/neighbour_graph.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/cpu/neighbours/ordering.hpp"
#include "candor/cpu/neighbours/scan.hpp"

namespace candor::detail {

/// A set of rows, prepared for exact search. It holds its own copy of them.
///
/// Every pair is either ruled out by a bound or scored exactly, so the outcome depends on the rows
/// alone: not on the threads, a warm start, or the other queries.
template <class S>
class ExactSearch {
 public:
  template <class E, class T>
  ExactSearch(const E& executor, MatrixView<const T> features, Metric metric, double unit = 0)
      : dimensions_{features.columns()},
        points_{executor, "ExactIndex", "features", features, metric, unit},
        duplicates_{executor, points_.rows().view()},
        basis_{executor, points_, duplicates_.firsts()},
        layout_{lay_out(executor, points_, duplicates_.firsts(), block)},
        codes_{executor, basis_, points_, layout_.ids} {}

  [[nodiscard]] Index size() const { return points_.size(); }

  /// The `k` rows of the set that are nearest to each query, or all if there are fewer.
  template <class E, MatrixLike Queries>
  void query(const E& executor, const Queries& queries, Index k, NeighbourGraph& result) const {
    query_scores(executor, input_matrix(queries), k, result);
    points_.scale().to_similarities(result.similarities);
  }

  // The members below are for the library's own use.

  static constexpr double word_cost = IntegerSimd<S>::word_cost;

  template <class E, class T>
  static double longest_row(const E& executor, MatrixView<const T> features, Metric metric) {
    const Points<S> points{executor, "ExactIndex", "features", features, metric};
    return points.size() > 0 ? std::ranges::max(points.lengths()) : 0;
  }

  /// How many words of a pair a graph's search multiplies before it can rule the pair out. That is
  /// counted on a sample, in which the nearest row is about as far as the kth among all.
  template <class E, class T>
  static double words_per_pair(const E& executor, MatrixView<const T> features, Metric metric,
                               Index k, Random random) {
    const Index all = features.rows();
    const Index rows =
        std::min(std::max({all / 24, Index{2048}, 4 * features.columns() + 64}), all);
    Matrix<T> sample(rows, features.columns());
    for (Index n = 0; n < rows; ++n) {
      const Index i = draw_from_stretch(n, rows, all, random);
      for (Index j = 0; j < features.columns(); ++j) sample(n, j) = features(i, j);
    }
    const ExactSearch search{executor, std::as_const(sample).view(), metric};
    std::atomic<Index> words{0};
    static_cast<void>(search.join(executor, divide_up(k * rows, all), {}, &words));
    return 2 * static_cast<double>(words) / static_cast<double>(rows * rows);
  }

  /// With scores in place of the similarities, since those round some neighbours to a tie.
  template <class E, class T>
  void query_scores(const E& executor, MatrixView<const T> view, Index k,
                    NeighbourGraph& result) const {
    check_search<E>("query", "queries", view, k);
    if (size() > 0) check_shape("query", "queries", view, {view.rows(), dimensions_});
    const Points<S> points{executor, "ExactIndex",     "queries",
                           view,     points_.metric(), size() > 0 ? points_.unit() : 0};
    if (size() == 0 || k == 0) return result.resize(points.size(), 0);
    std::vector<RowId> all(static_cast<std::size_t>(points.size()));
    std::iota(all.begin(), all.end(), 0);
    const Layout layout = lay_out(executor, points, all, query_block);
    const Codes<S> codes{executor, basis_, points, layout.ids};
    FlooredTopK<S> best = top_k(executor, points.size(), std::min(k, groups()));
    const Scan<S, false> scan{{points, layout.ids, codes}, side(), best};
    for_each_run(executor, points.size(), query_block, [&](Index first, Index count) {
      // The nearest blocks come first, so that the floors rise early.
      for (const Ranked next : blocks_by_distance(layout.centres[first / query_block])) {
        scan({first, first + count}, places_of(next.row));
      }
    });
    result.resize(points.size(), std::min(k, size()));
    for_each_run(executor, points.size(), block, [&](Index first, Index count) {
      std::vector<Match> matches;
      for (Index place = first; place < first + count; ++place) {
        expand(best, place, {}, result.neighbours.columns(), matches);
        write(matches, DuplicateRows::none, VectorView{layout.ids}[place], result);
      }
    });
  }

  template <class E, class T>
  static void build_graph(const E& executor, MatrixView<const T> features, Metric metric, Index k,
                          NeighbourGraph& graph) {
    ExactSearch search{executor, features, metric};
    const FlooredTopK<S> best = search.join(executor, k, graph.neighbours);
    std::move(search).write_graph(executor, best, k, graph);
  }

 private:
  /// Two blocks' codes fit in the second-level cache.
  static constexpr Index block = 384;
  static constexpr Index query_block = 64;

  struct Layout {
    std::vector<RowId> ids;
    /// The mean key of each run of rows.
    Rows<S> centres;
  };

  template <class E>
  Layout lay_out(const E& executor, const Points<S>& points, const std::vector<RowId>& ids,
                 Index run) const {
    const Rows<S> keys = basis_.keys(executor, points, ids);
    Layout layout{spatial_order(executor, keys), {divide_up(keys.rows(), run), keys.columns()}};
    layout.centres.fill(0);
    for (Index place = 0; place < keys.rows(); ++place) {
      RowId& row = VectorView{layout.ids}[place];
      const auto members = static_cast<float>(std::min(run, keys.rows() - place / run * run));
      add_scaled(layout.centres[place / run], 1 / members, keys[row], keys.registers());
      row = VectorView{ids}[row];
    }
    return layout;
  }

  [[nodiscard]] Index groups() const { return std::ssize(layout_.ids); }
  [[nodiscard]] Side<S> side() const { return {points_, layout_.ids, codes_}; }
  [[nodiscard]] Places places_of(Index b) const {
    return {b * block, std::min((b + 1) * block, groups())};
  }

  template <class E>
  static FlooredTopK<S> top_k(const E& executor, Index rows, Index k) {
    return {executor, rows, k, Codes<S>::multiple};
  }

  /// The best matches of each group of duplicates among the other groups, starting from `earlier`.
  template <class E>
  [[nodiscard]] FlooredTopK<S> join(const E& executor, Index k, const Matrix<RowId>& earlier,
                                    std::atomic<Index>* words = nullptr) const {
    FlooredTopK<S> best = top_k(executor, groups(), std::min(k, std::max<Index>(groups() - 1, 0)));
    if (earlier.rows() == size()) start_from(executor, earlier, best);
    const Scan<S, true> scan{side(), side(), best};
    // Blocks are compared in the order of their gap, since near rows lie in near blocks. The pairs
    // of one round share no block, so no list needs a lock.
    const Index blocks = divide_up(groups(), block);
    for (Index gap = 0; gap < blocks; ++gap) {
      const Index span = std::max<Index>(gap, 1);
      for (const Index round : {0, 1}) {
        const auto compare = [&](Index b) {
          if (b / span % 2 != round) return;
          const Index count = scan(places_of(b), places_of(b + gap));
          if (words != nullptr) *words += count;
        };
        executor.for_each(blocks - gap, compare, heavy_task);
      }
    }
    return best;
  }

  /// Turns what `join` found into the graph of all rows. It gives up the codes to make room.
  template <class E>
  void write_graph(const E& executor, const TopK<S>& best, Index k, NeighbourGraph& graph) && {
    {
      const Codes<S> spent = std::move(codes_);
    }
    graph.resize(size(), std::min(k, std::max<Index>(size() - 1, 0)));
    for_each_run(executor, groups(), block, [&](Index first, Index count) {
      std::vector<Match> matches;
      for (Index place = first; place < first + count; ++place) {
        const RowId own = VectorView{layout_.ids}[place];
        expand(best, place, {points_.score(own, points_, own), own}, graph.neighbours.columns() + 1,
               matches);
        for (RowId id = own; id != DuplicateRows::none; id = duplicates_.next(id))
          write(matches, id, id, graph);
      }
    });
    points_.scale().to_similarities(graph.similarities);
  }

  [[nodiscard]] std::vector<Ranked> blocks_by_distance(const Lanes<S>* centre) const {
    const Rows<S>& centres = layout_.centres;
    std::vector<Ranked> blocks;
    blocks.reserve(static_cast<std::size_t>(centres.rows()));
    for (RowId b = 0; b < centres.rows(); ++b) {
      blocks.push_back({squared_distance(centre, centres[b], centres.registers()), b});
    }
    std::sort(blocks.begin(), blocks.end());
    return blocks;
  }

  /// Earlier neighbours are only hints: they are scored anew, and an id that is none is skipped.
  template <class E>
  void start_from(const E& executor, const Matrix<RowId>& earlier, FlooredTopK<S>& best) const {
    std::vector<RowId> first_of(static_cast<std::size_t>(size()));
    for (const RowId first : duplicates_.firsts()) {
      for (RowId id = first; id != DuplicateRows::none; id = duplicates_.next(id)) {
        VectorView{first_of}[id] = first;
      }
    }
    const auto offer_hints = [&](Index place) {
      const RowId own = VectorView{layout_.ids}[place];
      for (Index n = 0; n < earlier.columns(); ++n) {
        const RowId hint =
            is_index(earlier(own, n), size()) ? VectorView{first_of}[earlier(own, n)] : own;
        if (hint != own) best.offer(place, {points_.score(own, points_, hint), hint});
      }
    };
    executor.for_each(groups(), offer_hints, earlier.columns() * dimensions_);
  }

  /// The members of the groups in a list and of `own`, the best first; at least the best `count`.
  void expand(const TopK<S>& best, Index place, Match own, Index count,
              std::vector<Match>& matches) const {
    matches.clear();
    for (Index n = -1; n < best.k(); ++n) {
      Match match = n < 0 ? own : best(place, n);
      for (Index taken = 0; match.id != DuplicateRows::none && taken < count; ++taken) {
        matches.push_back(match);
        match.id = duplicates_.next(match.id);
      }
    }
    std::sort(matches.begin(), matches.end(), [](Match a, Match b) { return a.beats(b); });
  }

  static void write(const std::vector<Match>& matches, RowId excluded, Index row,
                    NeighbourGraph& graph) {
    auto next = matches.begin();
    for (Index n = 0; n < graph.neighbours.columns(); ++n, ++next) {
      if (next->id == excluded) ++next;
      graph.neighbours(row, n) = next->id;
      graph.similarities(row, n) = next->score;
    }
  }

  Index dimensions_;
  Points<S> points_;
  DuplicateRows duplicates_;
  Basis<S> basis_;
  Layout layout_;
  Codes<S> codes_;
};

}  // namespace candor::detail
