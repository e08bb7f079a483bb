#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "candor/estimation/detail/minimise.hpp"
#include "candor/estimation/pool.hpp"

namespace candor::detail {

/// The softmax of a weighted sum of N x K tables and of a design matrix times the coefficients.
struct SoftmaxModel {
  std::vector<double> weights;
  Matrix<float> coefficients;

  template <class E>
  [[nodiscard]] Matrix<float> probabilities(const E& executor, ScoreTables tables,
                                            MatrixView<const float> design) const {
    Matrix<float> result = product_of(executor, design, coefficients);
    Pool pool{weights, std::vector<double>(static_cast<std::size_t>(result.columns()))};
    pool.weights.resize(tables.size());
    pool.weights.push_back(1);
    tables.emplace_back(result);
    pool.probabilities(executor, tables, result);
    return result;
  }
};

/// Independent normal distributions. The coefficients' means are 0.
struct SoftmaxBelief {
  std::vector<double> means;
  std::vector<double> deviations;
  double coefficient_deviation;
};

/// Rows with their true classes, to which `SoftmaxModel`s are fitted.
struct SoftmaxRegression {
  std::vector<Matrix<float>> tables;
  Matrix<float> design;
  std::vector<Index> labels;

  /// The most probable model, given the rows that are not `left_out`.
  template <class E>
  [[nodiscard]] SoftmaxModel fit(const E& executor, const SoftmaxBelief& belief,
                                 const std::vector<bool>& left_out) const {
    constexpr int steps = 60;
    const auto rows = static_cast<double>(labels.size());
    SoftmaxModel model{belief.means, Matrix<float>(design.columns(), tables.front().columns())};
    // Each parameter's distance from its mean, in deviations.
    Coordinates x(tables.size() + static_cast<std::size_t>(entries_of(model.coefficients).size()));
    const Objective objective = [&](const Coordinates& at, Coordinates& gradient) {
      unpack(at, belief, model);
      Matrix<float> residuals = probabilities(executor, model);
      double value = to_residuals(residuals, left_out);
      const Matrix<float> slopes = product_of(executor, design.view().transposed(), residuals);
      for (std::size_t n = 0; n < at.size(); ++n) {
        const double slope = n < tables.size()
                                 ? belief.deviations[n] * dot(tables[n], residuals)
                                 : belief.coefficient_deviation * slopes.data()[n - tables.size()];
        gradient[n] = (slope + at[n]) / rows;
        value += at[n] * at[n] / 2;
      }
      return value / rows;
    };
    minimise(objective, x, 0, steps, 0.005 / rows);
    unpack(x, belief, model);
    return model;
  }

  /// Of the rows that are `left_out`.
  template <class E>
  [[nodiscard]] double log_likelihood(const E& executor, const SoftmaxModel& model,
                                      std::vector<bool> left_out) const {
    Matrix<float> predicted = probabilities(executor, model);
    left_out.flip();
    return -to_residuals(predicted, left_out);
  }

 private:
  template <class E>
  [[nodiscard]] Matrix<float> probabilities(const E& executor, const SoftmaxModel& model) const {
    return model.probabilities(executor, {tables.begin(), tables.end()}, design);
  }

  static void unpack(const Coordinates& x, const SoftmaxBelief& belief, SoftmaxModel& model) {
    const std::size_t count = belief.means.size();
    for (std::size_t n = 0; n < count; ++n)
      model.weights[n] = belief.means[n] + belief.deviations[n] * x[n];
    for (std::size_t n = count; n < x.size(); ++n)
      model.coefficients.data()[n - count] =
          static_cast<float>(belief.coefficient_deviation * x[n]);
  }

  /// Turns probabilities into the cross-entropy's slopes for the logits, and returns its sum.
  double to_residuals(Matrix<float>& predicted, const std::vector<bool>& left_out) const {
    double loss = 0;
    for (Index i = 0; i < predicted.rows(); ++i) {
      if (left_out[static_cast<std::size_t>(i)]) {
        std::fill_n(&predicted(i, 0), predicted.columns(), 0.0F);
      } else {
        loss -= std::log(predicted(i, VectorView{labels}[i])-- + 1e-30);
      }
    }
    return loss;
  }

  static double dot(const Matrix<float>& a, const Matrix<float>& b) {
    double sum = 0;
    for (Index n = 0; n < a.rows() * a.columns(); ++n) sum += a.data()[n] * b.data()[n];
    return sum;
  }
};

}  // namespace candor::detail
