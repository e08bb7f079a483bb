#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/estimation/detail/cholesky.hpp"
#include "candor/estimation/detail/tables.hpp"
#include "candor/estimation/row_groups.hpp"

namespace candor::detail {

/// W'W b.
template <class E>
Matrix<float> solve_by_factor(const E& executor, MatrixView<const float> factor,
                              MatrixView<const float> b) {
  return product_of(executor, factor.transposed(), product_of(executor, factor, b));
}

/// Ridge regression on fixed rows, which predicts each group's targets from the other groups'
/// alone, in closed form. Rows come in the `order()` of their groups.
class RidgeRegression {
 public:
  struct Fit {
    Matrix<float> coefficients;
    /// X'Y.
    Matrix<float> moments;
    std::size_t penalty = 0;
    /// Generalised cross-validation's estimate of the squared error.
    double error = infinity;
  };

  RidgeRegression() = default;

  /// `design` is not all zeros. `independent_rows` counts each set of copies once.
  template <class E>
  RidgeRegression(const E& executor, Matrix<float> design, RowGroups groups, Index independent_rows)
      : design_{std::move(design)},
        groups_{std::move(groups)},
        independent_rows_{static_cast<double>(independent_rows)},
        gram_{product_of(executor, design_.view().transposed(), design_)} {
    // Below this, float's rounding of the Gram matrix or of a leverage near 1 would show.
    const double least = sum_of_squares(design_) * std::max(5e-6, 0.01 / independent_rows_);
    executor.for_each(
        std::ssize(solvers_),
        [&](Index n) {
          Solver& solver = VectorView{solvers_}[n];
          solver.penalty = std::ldexp(least, 2 * static_cast<int>(n));
          solver.factor = inverse_cholesky(gram_, 1, solver.penalty, solver.penalty);
          solver.freedom =
              static_cast<double>(gram_.rows()) - solver.penalty * sum_of_squares(solver.factor);
        },
        heavy_task);
  }

  /// The fit to all rows, under the penalty that generalised cross-validation chooses.
  template <class E>
  [[nodiscard]] Fit fit(const E& executor, MatrixView<const float> targets) const {
    Fit best{{}, product_of(executor, design_.view().transposed(), targets)};
    const double total = sum_of_squares(targets);
    for (std::size_t n = solvers_.size(); n-- > least_penalty_;) {
      const Solver& solver = solvers_.at(n);
      const Matrix<float> half = product_of(executor, solver.factor, best.moments);
      Matrix<float> coefficients = product_of(executor, solver.factor.view().transposed(), half);
      const double residual =
          total - sum_of_squares(half) - solver.penalty * sum_of_squares(coefficients);
      const double left = 1 - solver.freedom / independent_rows_;
      const double error = residual / (left * left);
      if (best.coefficients.rows() > 0 && (left <= 0 || error >= best.error)) continue;
      best = {std::move(coefficients), std::move(best.moments), n, error};
    }
    return best;
  }

  template <class E>
  [[nodiscard]] Matrix<float> predict_left_out(const E& executor, MatrixView<const float> targets) {
    const Fit all = fit(executor, targets);
    // Later targets are the predictors' own posteriors. They are smooth, and would pass for
    // noise-free.
    if (std::exchange(first_targets_, false))
      least_penalty_ = std::max<std::size_t>(all.penalty, 1) - 1;
    Solver& solver = solvers_.at(all.penalty);
    if (solver.without.empty()) prepare_groups(executor, solver);
    Matrix<float> predicted = product_of(executor, design_, all.coefficients);
    executor.for_each(
        groups_.size(),
        [&](Index g) {
          const Index first = groups_.start(g);
          const Index count = std::ssize(groups_[g]);
          const MatrixView<const float> factor = VectorView{solver.without}[g];
          const MatrixView<const float> own = targets.slice(first, count);
          const MatrixView<float> output = predicted.view().slice(first, count);
          if (!is_large(g)) {
            leave_out(factor, own, output);
            return;
          }
          const MatrixView<const float> x = design_.view().slice(first, count);
          Matrix<float> moments = all.moments;
          subtract(moments, product_of(executor, x.transposed(), own));
          executor.multiply(x, solve_by_factor(executor, factor, moments), output);
        },
        targets.columns() * divide_up(design_.rows(), groups_.size()));
    return predicted;
  }

 private:
  struct Solver {
    double penalty = 0;
    double freedom = 0;
    /// The `inverse_cholesky` of the Gram matrix with the penalty on its diagonal.
    Matrix<float> factor;
    /// For each group, once needed, the `inverse_cholesky` of I - H, where H is the group's block
    /// of the hat matrix. For a large group it is that of the other rows' regression.
    std::vector<Matrix<float>> without;
  };

  static constexpr double least_residual_share = 1e-4;

  [[nodiscard]] bool is_large(Index group) const {
    return std::ssize(groups_[group]) > design_.columns();
  }

  template <class E>
  void prepare_groups(const E& executor, Solver& solver) const {
    solver.without.resize(static_cast<std::size_t>(groups_.size()));
    for (Index first = 0, end = 0; first < groups_.size(); first = end) {
      const Index start = groups_.start(first);
      while (end < groups_.size() && groups_.start(end) < start + rows_per_block) ++end;
      const Matrix<float> whitened =
          product_of(executor, design_.view().slice(start, groups_.start(end) - start),
                     solver.factor.view().transposed());
      executor.for_each(
          end - first,
          [&](Index n) {
            const Index g = first + n;
            VectorView{solver.without}[g] = factor_without(
                executor, solver, g,
                whitened.view().slice(groups_.start(g) - start, std::ssize(groups_[g])));
          },
          design_.columns() * divide_up(whitened.rows(), end - first));
    }
  }

  template <class E>
  [[nodiscard]] Matrix<float> factor_without(const E& executor, const Solver& solver, Index group,
                                             MatrixView<const float> whitened) const {
    if (is_large(group)) {
      const auto x = design_.view().slice(groups_.start(group), whitened.rows());
      Matrix<float> rest = gram_;
      subtract(rest, product_of(executor, x.transposed(), x));
      return inverse_cholesky(rest, 1, solver.penalty, solver.penalty);
    }
    const Matrix<float> hat =
        whitened.rows() == 1 ? Matrix<float>(1, 1, static_cast<float>(sum_of_squares(whitened)))
                             : product_of(executor, whitened, whitened.transposed());
    return inverse_cholesky(hat, -1, 1, least_residual_share);
  }

  Matrix<float> design_;
  RowGroups groups_;
  double independent_rows_ = 0;
  Matrix<float> gram_;
  std::array<Solver, 9> solvers_;
  std::size_t least_penalty_ = 0;
  bool first_targets_ = true;
};

}  // namespace candor::detail
