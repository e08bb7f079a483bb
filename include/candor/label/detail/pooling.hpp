#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "candor/core/matrix.hpp"
#include "candor/label/detail/noise_model.hpp"
#include "candor/loss/detail/softmax.hpp"

// Joining two opinions on each row's class into one prior.
namespace candor::detail {

/// An N x K table of scores on the scale of logits, and how much they count.
struct Witness {
  MatrixView<const float> scores;
  double weight;
};

/// A witness with nothing to say.
inline Witness silent_witness(const Matrix<float>& like) {
  static constexpr float zero = 0;
  return {{&zero, like.rows(), like.columns(), 0, 0}, 0};
}

struct LogKernel {
  static constexpr int arrays = 2;

  MatrixView<const float> probabilities;
  double floor;
  MatrixView<float> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto p = row.load(probabilities, 0);
    row.store(output, row.map([&](const auto& j) { return math::log(p[j] + floor); }));
  }
};

/// `floor` is added first, so that no witness has a veto.
template <class E>
void take_logarithms(const E& executor, Matrix<float>& probabilities, double floor = 1e-6) {
  const MatrixView<const float> input = probabilities;
  executor.for_each_row(input, LogKernel{input, floor, probabilities});
}

struct PoolKernel {
  static constexpr int arrays = 4;

  Witness first;
  Witness second;
  MatrixView<float> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    auto z = row.load(first.scores, 0);
    const auto other = row.load(second.scores, 0);
    row.each([&](const auto& j) { z[j] = fma(z[j], first.weight, other[j] * second.weight); });
    const auto is_class = [&](const auto& j) { return j.number < output.columns(); };
    const auto pooled = Softmax<Row>::over(row, {z, 0}, is_class, 1);
    row.each([&](const auto& j) { z[j] = pooled.p(j); });
    row.store(output, z);
  }
};

/// The softmax of the witnesses' weighted sum. `prior` may be the scores of either.
template <class E>
void pool(const E& executor, Witness first, Witness second, Matrix<float>& prior) {
  executor.for_each_row(first.scores, PoolKernel{first, second, prior});
}

CANDOR_NOINLINE inline std::vector<double> column_means(const Matrix<float>& table) {
  std::vector<double> means(static_cast<std::size_t>(table.columns()));
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index j = 0; j < table.columns(); ++j) VectorView{means}[j] += table(i, j);
  }
  for (double& mean : means) mean /= static_cast<double>(std::max<Index>(table.rows(), 1));
  return means;
}

/// Divides each class by its share of all rows to a power. Without this, a method that learns from
/// its own estimates lets large classes swallow small ones.
CANDOR_NOINLINE inline void balance(Matrix<float>& prior, double power) {
  const Index classes = prior.columns();
  std::vector<float> factors;
  for (const double mean : column_means(prior)) {
    factors.push_back(
        static_cast<float>(std::pow(mean + 1e-3 / static_cast<double>(classes), -power)));
  }
  for (Index i = 0; i < prior.rows(); ++i) {
    float total = 0;
    for (Index j = 0; j < classes; ++j) total += prior(i, j) *= VectorView{factors}[j];
    for (Index j = 0; j < classes; ++j) prior(i, j) /= total;
  }
}

/// A scoring step of the two weights toward the greatest likelihood of the given labels. `prior` is
/// the witnesses' `pool`.
CANDOR_NOINLINE inline void improve_weights(Witness& first, Witness& second,
                                            const Matrix<float>& prior, const NoiseModel& noise) {
  std::vector<float> posterior(static_cast<std::size_t>(prior.columns()));
  std::array<double, 2> slope{};
  // Fisher's information, from a little on the diagonal that keeps it invertible.
  double aa = 0.01;
  double bb = 0.01;
  double ab = 0;
  for (const Index i : noise.given().labelled()) {
    noise.posterior_of(i, &prior(i, 0), posterior.data());
    std::array<double, 2> mean{};
    for (Index j = 0; j < prior.columns(); ++j) {
      mean[0] += prior(i, j) * first.scores(i, j);
      mean[1] += prior(i, j) * second.scores(i, j);
    }
    for (Index j = 0; j < prior.columns(); ++j) {
      const double a = first.scores(i, j) - mean[0];
      const double b = second.scores(i, j) - mean[1];
      slope[0] += VectorView{posterior}[j] * a;
      slope[1] += VectorView{posterior}[j] * b;
      aa += prior(i, j) * a * a;
      ab += prior(i, j) * a * b;
      bb += prior(i, j) * b * b;
    }
  }
  // Far from the optimum a full step overshoots, and on separable classes there is no optimum.
  const auto move = [determinant = aa * bb - ab * ab](double& weight, double step) {
    weight = std::min(std::clamp(weight + step / determinant, weight / 2, 2 * weight + 1), 100.0);
  };
  move(first.weight, bb * slope[0] - ab * slope[1]);
  move(second.weight, aa * slope[1] - ab * slope[0]);
}

}  // namespace candor::detail
