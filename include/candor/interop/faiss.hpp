#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <faiss/Index.h>
#include <faiss/IndexFlat.h>

#include "candor/core/concepts.hpp"
#include "candor/core/metric.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/core/value_checks.hpp"

namespace candor {

/// For `FaissIndex`.
struct FaissIndexOptions {
  Metric metric = Metric::cosine;
  /// Makes an empty index for a number of dimensions and FAISS's name of the metric. Unset, it is
  /// an `IndexFlat`. One that needs training is trained on the rows that it then holds.
  std::function<std::unique_ptr<faiss::Index>(int dimensions, faiss::MetricType metric)> make{};
};

namespace detail {

/// Rows in a FAISS index.
class FaissSearch {
 public:
  template <class T>
  FaissSearch(MatrixView<const T> features, const FaissIndexOptions& options)
      : metric_{options.metric}, rows_{converted("features", features)} {
    if (size() == 0) return;
    const auto dimensions = static_cast<int>(rows_.columns());
    const auto metric =
        metric_ == Metric::euclidean ? faiss::METRIC_L2 : faiss::METRIC_INNER_PRODUCT;
    index_ = options.make ? options.make(dimensions, metric)
                          : std::make_unique<faiss::IndexFlat>(dimensions, metric);
    if (!index_ || index_->d != dimensions || index_->metric_type != metric ||
        index_->ntotal != 0) {
      fail(where,
           "`make` must return an empty index with the dimensions and metric that it is given");
    }
    if (!index_->is_trained) index_->train(size(), rows_.data());
    index_->add(size(), rows_.data());
  }

  [[nodiscard]] Index size() const { return rows_.rows(); }

  /// The `k` rows of the set that are nearest to each query, or all if there are fewer.
  template <class E, MatrixLike Queries>
  void query(const E& /*executor*/, const Queries& queries, Index k, NeighbourGraph& result) const {
    const auto view = input_matrix(queries);
    check_search<E>("query", "queries", view, k);
    if (size() > 0) check_shape("query", "queries", view, {view.rows(), rows_.columns()});
    result = search(converted("queries", view), std::min(k, size()), false);
  }

  [[nodiscard]] NeighbourGraph graph(Index k) const {
    return search(rows_, std::min(k, std::max<Index>(size() - 1, 0)), true);
  }

 private:
  static constexpr std::string_view where = "FaissIndex";

  /// FAISS breaks ties its own way, so it is asked for more rows than are kept.
  static constexpr Index spare_matches = 8;

  /// Minus the similarity, and the id: in rising order the best come first.
  using Match = std::pair<float, std::int64_t>;

  template <class T>
  Matrix<float> converted(std::string_view name, MatrixView<const T> source) const {
    // FAISS squares them in float.
    const double limit = metric_ == Metric::cosine ? 1e150 : 1e16;
    check_values(where, name, source, {'[', -limit, limit, ']'});
    Matrix<float> rows(source.rows(), source.columns());
    for (Index i = 0; i < rows.rows(); ++i) {
      const auto entry = [&](Index j) { return static_cast<double>(source(i, j)); };
      double square = 0;
      for (Index j = 0; j < rows.columns(); ++j) square += entry(j) * entry(j);
      const double factor = metric_ == Metric::cosine && square > 0 ? 1 / std::sqrt(square) : 1;
      for (Index j = 0; j < rows.columns(); ++j) rows(i, j) = static_cast<float>(entry(j) * factor);
    }
    return rows;
  }

  [[nodiscard]] NeighbourGraph search(const Matrix<float>& queries, Index k, bool skip_own) const {
    NeighbourGraph graph;
    graph.resize(queries.rows(), k);
    if (k == 0 || queries.rows() == 0) return graph;
    const Index asked = std::min(k + spare_matches, size());
    Matrix<float> scores(queries.rows(), asked);
    Matrix<std::int64_t> ids(queries.rows(), asked);
    index_->search(queries.rows(), queries.data(), asked, scores.data(), ids.data());

    std::vector<Match> matches;
    for (Index i = 0; i < queries.rows(); ++i) {
      const Index own = skip_own ? i : -1;
      matches.clear();
      for (Index n = 0; n < asked; ++n) {
        const float score = scores(i, n);
        if (ids(i, n) < 0 || ids(i, n) == own) continue;
        matches.emplace_back(
            metric_ == Metric::euclidean ? std::sqrt(std::max(score, 0.0F)) : -score, ids(i, n));
      }
      if (std::ssize(matches) < k) matches = all_matches(queries.row(i), own);
      std::partial_sort(matches.begin(), matches.begin() + k, matches.end());
      for (Index n = 0; n < k; ++n) {
        graph.similarities(i, n) = 0 - VectorView{matches}[n].first;
        graph.neighbours(i, n) = static_cast<std::int32_t>(VectorView{matches}[n].second);
      }
    }
    return graph;
  }

  /// An approximate index may return too few rows, padded with the id -1. Such a query is answered
  /// by looking at every row.
  [[nodiscard]] std::vector<Match> all_matches(VectorView<const float> query, Index own) const {
    std::vector<Match> matches;
    for (Index id = 0; id < size(); ++id) {
      double sum = 0;
      for (Index j = 0; j < query.size(); ++j) {
        const double a = query[j];
        const double b = rows_(id, j);
        sum += metric_ == Metric::euclidean ? (a - b) * (a - b) : -a * b;
      }
      if (id != own) {
        matches.emplace_back(
            static_cast<float>(metric_ == Metric::euclidean ? std::sqrt(sum) : sum), id);
      }
    }
    return matches;
  }

  Metric metric_;
  Matrix<float> rows_;
  std::unique_ptr<faiss::Index> index_;
};

}  // namespace detail

/// A `FeatureIndex` that searches with any FAISS index, by default an exact one.
///
/// FAISS runs on its own OpenMP threads, whatever the executor, and does not start from an earlier
/// graph. Where more than eight rows tie for the last place, it chooses among them.
/// @code
/// const candor::FaissIndex index{{.metric = candor::Metric::euclidean}};
/// candor::NeighbourGraph graph;
/// index.build_graph(candor::par, features, 15, graph);
/// index.prepare(candor::par, features).query(candor::par, queries, 15, graph);
/// @endcode
class FaissIndex {
 public:
  FaissIndex() = default;
  explicit FaissIndex(FaissIndexOptions options) : options_{std::move(options)} {}

  [[nodiscard]] const FaissIndexOptions& options() const { return options_; }

  /// Finds the `k` nearest other rows of each row of `features` (N x d), and resizes `graph` to
  /// hold them. Throws `InvalidArgument` for a feature that is not finite, or too large for FAISS.
  template <Executor E, MatrixLike Features>
  void build_graph(const E& executor, const Features& features, Index k,
                   NeighbourGraph& graph) const {
    detail::check_index_spans<FaissIndex, E>();
    detail::check_search<E>("build_graph", "features", detail::input_matrix(features), k);
    graph = prepare(executor, features).graph(k);
  }

  /// Returns a searchable copy of `features` (N x d), with a `query` as for `ExactIndex::prepare`.
  template <Executor E, MatrixLike Features>
  [[nodiscard]] detail::FaissSearch prepare(const E& /*executor*/, const Features& features) const {
    const auto view = detail::input_matrix(features);
    detail::check_search<E>("prepare", "features", view, 0);
    return {view, options_};
  }

 private:
  FaissIndexOptions options_;
};

}  // namespace candor
