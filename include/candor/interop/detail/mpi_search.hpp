#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "candor/core/feature_scale.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/cpu/neighbours/top_k.hpp"
#include "candor/interop/detail/mpi_ranks.hpp"

namespace candor::detail {

/// The exact graph of rows that are spread over the ranks, where `Local` searches one rank's.
///
/// Each rank prepares its own rows. Every row then visits each rank as a query, a block at a time,
/// and its matches there travel back.
template <class Local>
class ShardedSearch : public Local {
 public:
  using Local::Local;

  template <class E, class T>
  static void build_graph(const E& executor, MatrixView<const T> features, Metric metric, Index k,
                          NeighbourGraph& graph) {
    Ranks& ranks = executor.ranks();
    const Shards shards{ranks, shape_of(features), metric, k};
    const FeatureScale scale = common_scale(executor, features, metric);
    const Local own{executor.local(), features, metric, scale.unit()};
    Matrix<Match> best(features.rows(), shards.k);
    NeighbourGraph found;
    for (int distance = 0; distance < ranks.size(); ++distance) {
      const Index offset = VectorView{shards.firsts}[ranks.rank_at(distance)];
      for (Index done = 0; done < shards.largest; done += shards.block()) {
        const Index first = std::min(done, features.rows());
        const Matrix<T> block{
            features.slice(first, std::min(shards.block(), features.rows() - first))};
        const std::vector<T> queries = ranks.shift(distance, entries_of(block));
        // At home, a row may find itself.
        own.query_scores(executor.local(),
                         MatrixView{queries, std::ssize(queries) / shards.columns, shards.columns},
                         shards.k + (distance == 0 ? 1 : 0), found);
        const auto ids = ranks.shift(-distance, entries_of(found.neighbours));
        const auto scores = ranks.shift(-distance, entries_of(found.similarities));
        const Index count = block.rows() > 0 ? std::ssize(ids) / block.rows() : 0;
        const auto merge = [&](Index i) {
          for (Index n = i * count; n < (i + 1) * count; ++n) {
            const Index id = VectorView{ids}[n];
            if (distance == 0 && id == first + i) continue;
            offer(best.row(first + i),
                  {VectorView{scores}[n], static_cast<std::int32_t>(offset + id)});
          }
        };
        executor.for_each(block.rows(), merge, count * count);
      }
    }
    write(best, scale, graph);
  }

 private:
  struct Shards {
    /// The id of each rank's first row.
    std::vector<Index> firsts{0};
    Index largest = 0;
    Index columns = 1;
    Index k;

    Shards(Ranks& ranks, Shape shape, Metric metric, Index wanted) : k{wanted} {
      const auto all =
          ranks.join_one(std::array{shape.rows, shape.columns, wanted, static_cast<Index>(metric)});
      for (const auto& [rows, width, their_k, their_metric] : all) {
        if (their_k != wanted || their_metric != static_cast<Index>(metric)) {
          fail("build_graph", "the ranks ask for different k or metrics");
        }
        if (rows > 0 && largest > 0 && width != columns) {
          fail("build_graph", "one rank's features have ", columns, " columns, and another's ",
               width);
        }
        if (rows > 0) columns = width;
        largest = std::max(largest, rows);
        firsts.push_back(firsts.back() + rows);
      }
      checked("build_graph", "the number of rows", firsts.back(),
              {'[', 0, std::numeric_limits<std::int32_t>::max(), ')'});
      k = std::clamp<Index>(firsts.back() - 1, 0, wanted);
    }

    /// Small beside a shard, and large enough to outweigh a message's delay.
    [[nodiscard]] Index block() const { return std::min<Index>(divide_up(largest, 4), 16'384); }
  };

  template <class T>
  static std::span<const T> entries_of(const Matrix<T>& matrix) {
    return {matrix.data(), static_cast<std::size_t>(matrix.rows() * matrix.columns())};
  }

  /// The one that a single process would choose, so that scores are its scores.
  template <class E, class T>
  static FeatureScale common_scale(const E& executor, MatrixView<const T> features, Metric metric) {
    FeatureScale scale{metric, 0};
    if (scale.unit() != 0) return scale;
    std::array longest{Local::longest_row(executor.local(), features, metric)};
    executor.ranks().max(VectorView{longest});
    scale.settle("ExactIndex", "features", longest, [] {});
    return scale;
  }

  static void offer(VectorView<Match> list, Match match) {
    for (Index n = list.size() - 1; n >= 0 && match.beats(list[n]); --n) {
      if (n + 1 < list.size()) list[n + 1] = list[n];
      list[n] = match;
    }
  }

  static void write(const Matrix<Match>& best, const FeatureScale& scale, NeighbourGraph& graph) {
    graph.resize(best.rows(), best.columns());
    for (Index i = 0; i < best.rows(); ++i) {
      for (Index n = 0; n < best.columns(); ++n) {
        graph.neighbours(i, n) = best(i, n).id;
        graph.similarities(i, n) = scale.similarity(best(i, n).score);
      }
    }
  }
};

}  // namespace candor::detail
