#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "candor/estimation/detail/kernel_basis.hpp"
#include "candor/estimation/detail/pool_fitter.hpp"
#include "candor/estimation/evidence.hpp"

// Which rows' labels are likely to err alike.
namespace candor::detail {

/// Features of a row whose products count in the similarity: a constant, its labels, its prior, the
/// prior's logarithm and who voted for what. Each part has a squared length of about 1.
template <class E>
Matrix<float> label_features(const E& executor, const Evidence& evidence,
                             MatrixView<const float> prior, MatrixView<const float> log_prior) {
  const Index classes = evidence.classes();
  const Index vote_columns = evidence.annotations() ? 256 : 0;
  const std::vector<double> means = column_means(executor, log_prior);
  const double length = spread_of(executor, log_prior) * std::sqrt(static_cast<double>(classes));
  Matrix<float> features(evidence.samples(), 1 + 3 * classes + vote_columns);
  const auto write = [&](Index i) {
    features(i, 0) = std::sqrt(0.5F);
    if (evidence.shares().is_labelled(i)) {
      evidence.shares().each(
          i, [&](Index k, double share) { features(i, 1 + k) = static_cast<float>(share); });
    }
    double mean = 0;
    for (Index j = 0; j < classes; ++j) mean += log_prior(i, j) - VectorView{means}[j];
    mean /= static_cast<double>(classes);
    for (Index j = 0; j < classes; ++j) {
      features(i, 1 + classes + j) = prior(i, j);
      features(i, 1 + 2 * classes + j) = static_cast<float>(
          (log_prior(i, j) - VectorView{means}[j] - mean) / std::max(length, 0.1));
    }
    if (!evidence.annotations()) return;
    // Hashing with a random sign nearly keeps the products.
    const std::span<const Vote> votes = (*evidence.annotations())[i];
    for (const Vote& vote : votes) {
      const Index place =
          random_for(Stream::vote_columns, 0, vote.annotator, vote.label).below(2 * vote_columns);
      features(i, 1 + 3 * classes + place / 2) +=
          (place % 2 == 0 ? 1.0F : -1.0F) / std::sqrt(static_cast<float>(votes.size()));
    }
  };
  executor.for_each(evidence.samples(), write, 4 * features.columns());
  return features;
}

/// The similarity of each row to each of the `centres`: the product of their `features`, plus a
/// linear and a Gaussian kernel on their `points`, if there are any.
template <class E>
Matrix<float> row_similarities(const E& executor, MatrixView<const float> features,
                               MatrixView<const float> points, VectorView<const Index> centres) {
  constexpr double linear_weight = 3;
  constexpr double gaussian_weight = 6;
  const auto products_of = [&](MatrixView<const float> rows) {
    return product_of(executor, rows, rows_at(executor, rows, centres).view().transposed());
  };
  Matrix<float> similarities = products_of(features);
  const double total = sum_of_squares(points);
  if (total == 0) return similarities;
  const double scale = static_cast<double>(points.rows()) / total;
  const Matrix<float> products = products_of(points);
  const std::vector<float> lengths = squared_lengths(points);
  const auto add = [&, squares = VectorView{lengths}](Index i) {
    for (Index c = 0; c < centres.size(); ++c) {
      const double distance = squares[i] + squares[centres[c]] - 2 * products(i, c);
      similarities(i, c) +=
          static_cast<float>(linear_weight * scale * products(i, c) +
                             gaussian_weight * std::exp(-std::max(distance, 0.0) * scale / 2));
    }
  };
  executor.for_each(points.rows(), add, 16 * centres.size());
  return similarities;
}

}  // namespace candor::detail
