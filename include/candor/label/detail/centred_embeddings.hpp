#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "candor/core/feature_scale.hpp"
#include "candor/core/matrix.hpp"
#include "candor/core/random.hpp"

namespace candor::detail {

/// The work of a ridge regression grows with the cube of this.
inline constexpr Index max_probe_dimensions = 1024;

/// Finite embeddings less their mean, in a safe range of float. Columns beyond the most are added
/// to random others with a random sign, which nearly keeps distances.
///
/// A last, constant column is the regression's intercept. It also lets the cosine tell apart points
/// on one ray, which matters in few dimensions.
template <class T>
CANDOR_NOINLINE Matrix<float> centred_embeddings(MatrixView<const T> embeddings) {
  const Index rows = embeddings.rows();
  const Index kept = std::min(embeddings.columns(), max_probe_dimensions);
  const auto at = [&](Index i, Index j) { return static_cast<double>(embeddings(i, j)); };
  std::vector<double> means(static_cast<std::size_t>(embeddings.columns()));
  const VectorView mean{means};
  double largest = 0;
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < mean.size(); ++j) {
      // Offsets from one row leave a constant column at exactly 0.
      mean[j] += (at(i, j) - at(0, j)) / static_cast<double>(rows);
      largest = std::max(largest, std::abs(at(i, j) - at(0, j)));
    }
  }
  const double scale = scale_to_one(largest);
  Matrix<float> centred(rows, kept + 1);
  double squares = 0;
  for (Index i = 0; i < rows; ++i) {
    Random random = random_for(Stream::folded_columns, 0, 0);
    for (Index j = 0; j < mean.size(); ++j) {
      const double x = (at(i, j) - at(0, j) - mean[j]) * scale;
      const Index place = j < kept ? 2 * j : random.below(2 * kept);
      centred(i, place / 2) += static_cast<float>(place % 2 == 0 ? x : -x);
      squares += x * x;
    }
  }
  const double typical = squares > 0 ? std::sqrt(squares / static_cast<double>(rows * kept)) : 1;
  for (Index i = 0; i < rows; ++i) centred(i, kept) = static_cast<float>(2 * typical);
  return centred;
}

}  // namespace candor::detail
