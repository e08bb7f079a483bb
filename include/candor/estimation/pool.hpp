#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/estimation/detail/rest_spread.hpp"
#include "candor/estimation/detail/tables.hpp"
#include "candor/loss/detail/softmax.hpp"

namespace candor {

/// Some predictors' N x K scores.
using ScoreTables = std::vector<MatrixView<const float>>;

namespace detail {

template <class Space>
using BasicScoreTables = std::vector<MatrixView<const float, Space>>;

/// The softmax of a weighted sum of tables and an offset for each class.
struct PooledScores {
  static constexpr int arrays = 3;

  VectorView<const MatrixView<const float>> tables;
  const double* weights;
  const float* offsets;
  /// For shortlists, the exponentials of the offsets take their place.
  MatrixView<const float> sizes;
  RestSpread rest;

  /// `scale` gets that of the rest's pooled scores.
  template <class Row>
  CANDOR_HOST_DEVICE Softmax<Row> softmax(Row& row, typename Row::Real& scale) const {
    typename Row::Real gap = scale = 0;
    const auto z = sizes.empty() ? row.map([&](const auto& j) { return Row::of_class(offsets, j); })
                                 : row.load(sizes, 1);
    if (!sizes.empty()) row.each([&](const auto& j) { z[j] = math::log(z[j]); });
    for (Index m = 0; m < tables.size(); ++m) {
      if (weights[m] == 0) continue;
      Row inner = row;
      const auto scores = inner.load(tables[m], 0);
      row.each([&](const auto& j) { z[j] = fma(scores[j], weights[m], z[j]); });
      if (sizes.empty()) continue;
      const auto own = rest.gap_and_scale(row, scores);
      gap += weights[m] * own[0];
      scale += weights[m] * own[1];
    }
    if (!sizes.empty()) {
      const auto shift = rest.shift(gap, scale);
      row.each([&](const auto& j) { z[j] += select(j.number == rest.column, shift, 0); });
    }
    const auto is_class = [&](const auto& j) { return j.number < tables[0].columns(); };
    return Softmax<Row>::over(row, {z, 0}, is_class, 1);
  }
};

/// The classes' sizes for which these are the offsets, up to a factor. Float holds them all.
inline std::vector<double> sizes_for(std::vector<double> offsets) {
  const double largest = std::ranges::max(offsets);
  for (double& offset : offsets) offset = std::exp(std::max(offset - largest, -25.0));
  return offsets;
}

/// Calls `use` with the `PooledScores` of the host's numbers, in the executor's memory. For
/// shortlists, it leaves the offsets' sizes in `sizes`.
template <class E, class Use>
void with_pooled_scores(const E& executor, const BasicScoreTables<SpaceOf<E>>& scores,
                        const std::vector<double>& weights, const std::vector<double>& offsets,
                        ListedSizes<E>& sizes, Use use) {
  if (sizes.listed()) sizes.assign(sizes_for(offsets));
  ScoreTables views;
  views.reserve(scores.size());
  for (const auto& table : scores) views.push_back(local(table));
  const auto staged_views = staged(executor, views);
  const auto staged_weights = staged(executor, weights);
  const auto staged_offsets = staged(executor, padded(offsets));
  use(PooledScores{{staged_views.data(), std::ssize(views)},
                   staged_weights.data(),
                   staged_offsets.data(),
                   local(sizes.table()),
                   RestSpread::of(sizes.columns())});
}

struct PoolKernel {
  static constexpr int arrays = PooledScores::arrays;

  PooledScores pooled;
  MatrixView<float> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    typename Row::Real scale;
    const Softmax<Row> prior = pooled.softmax(row, scale);
    row.write(prior.logits.z, &output, [&](const auto& j) { return prior.p(j); });
  }
};

/// Bayes' rule. It turns `likelihood` into the posterior, and returns the labels' chance.
template <class Row, class Prior>
CANDOR_HOST_DEVICE auto to_posterior(Row& row, const Prior& prior, typename Row::Array likelihood) {
  // With it, a prior that has underflowed on every possible class still leaves the labels.
  constexpr double least_prior = 1e-20;
  const auto chance =
      row.sum([&](const auto& j) { return likelihood[j] *= prior(j) + least_prior; });
  const auto inverse = 1 / chance;
  row.each([&](const auto& j) { likelihood[j] *= inverse; });
  return chance;
}

struct PosteriorKernel {
  static constexpr int arrays = 2;

  MatrixView<const float> prior;
  MatrixView<const float> likelihood;
  MatrixView<float> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto p = row.load(prior, 0);
    const auto posterior = row.load(likelihood, 0);
    to_posterior(row, [&](const auto& j) { return p[j]; }, posterior);
    row.store(output, posterior);
  }
};

/// `output` may be either input.
template <class E>
void write_posterior(const E& executor, TableView<E> prior, TableView<E> likelihood,
                     MatrixView<float, SpaceOf<E>> output) {
  executor.for_each_row(prior, PosteriorKernel{local(prior), local(likelihood), local(output)});
}

}  // namespace detail

/// Joins predictors into one: the softmax of their weighted scores plus an offset for each class.
///
/// @code
/// const candor::Pool mean{.weights = {0.5, 0.5}, .offsets = {0, 0, 0}};
/// candor::Matrix<float> pooled(rows, 3);
/// mean.probabilities(candor::par, {logits, net.forward(inputs)}, pooled);
/// @endcode
struct Pool {
  /// One for each table of scores. None is negative.
  std::vector<double> weights;
  std::vector<double> offsets;

  /// There is at least one table. `output` may be one of them.
  template <Executor E>
  void probabilities(const E& executor, const detail::BasicScoreTables<typename E::Space>& scores,
                     MatrixView<float, typename E::Space> output,
                     detail::Columns columns = {}) const {
    constexpr std::string_view where = "Pool";
    detail::checked(where, "the number of tables", std::ssize(scores), detail::positive);
    detail::check_size(where, "weights", VectorView{weights}, std::ssize(scores));
    const detail::Shape shape{output.rows(),
                              columns.listed() ? columns.named(output) + 1 : std::ssize(offsets)};
    detail::check_shape(where, "output", output, shape);
    for (const auto& table : scores) detail::check_shape(where, "scores", table, shape);
    detail::ListedSizes sizes{executor, columns};
    detail::with_pooled_scores(
        executor, scores, weights, offsets, sizes, [&](detail::PooledScores pooled) {
          executor.for_each_row(scores.front(), detail::PoolKernel{pooled, detail::local(output)});
        });
  }
};

}  // namespace candor
