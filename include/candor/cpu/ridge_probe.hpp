#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "candor/core/view.hpp"
#include "candor/cpu/dense.hpp"

namespace candor::detail {

/// Ridge regression on fixed rows, which predicts each row's targets from the other rows' alone.
template <class S>
class RidgeProbe {
 public:
  /// `features` must outlive it. They must not be all zeros, nor so large that squares overflow.
  template <class E>
  RidgeProbe(const E& executor, MatrixView<const float> features)
      : features_{features}, leverage_(static_cast<std::size_t>(features.rows())) {
    const Rows<Wide> gram = transpose_times(executor, features);
    double trace = 0;
    for (Index j = 0; j < gram.rows(); ++j) trace += gram.view()(j, j);
    // Below this, float's rounding of the Gram matrix or of a leverage near 1 would show.
    const double least = trace * std::max(1e-5, 0.05 / static_cast<double>(features.rows()));
    executor.for_each(
        std::ssize(solvers_),
        [&](Index n) {
          VectorView{solvers_}[n] = solver_for(gram, std::ldexp(least, 2 * static_cast<int>(n)));
        },
        heavy_task);
  }

  /// The columns of `targets` have the mean 0. The penalty is chosen anew for them, by generalised
  /// cross-validation.
  template <class E>
  void predict_left_out(const E& executor, MatrixView<const float> targets,
                        MatrixView<float> output) {
    const Rows<S> moments = Rows<S>::of(transpose_times(executor, targets).view());
    const double total = inner_product(targets, targets);
    const Solver* best = nullptr;
    double least = infinity;
    for (const Solver& solver : solvers_) {
      const double error = validation_error(solver, total, moments,
                                            product(executor, square(solver.inverse), moments));
      if (best != nullptr && !(error < least)) continue;
      best = &solver;
      least = error;
    }
    if (best->penalty != penalty_) find_leverage(executor, *best);
    const Rows<S> fitted =
        product(executor, features_, product(executor, square(best->inverse), moments));
    leave_out(fitted.view(), targets, output);
  }

 private:
  using Wide = typename S::template With<double>;

  struct Solver {
    double penalty = 0;
    double degrees_of_freedom = 0;
    /// Of the Gram matrix with the penalty on its diagonal.
    Rows<S> inverse;
  };

  [[nodiscard]] Index size() const { return features_.columns(); }

  /// Without the padding.
  [[nodiscard]] MatrixView<const float> square(const Rows<S>& rows) const {
    return {rows.view().data(), size(), size(), rows.columns(), 1};
  }

  /// In blocks of rows that fit the cache and keep float's sums short.
  template <class E>
  [[nodiscard]] Rows<Wide> transpose_times(const E& executor, MatrixView<const float> right) const {
    constexpr Index block = 512;
    Rows<Wide> total{size(), right.columns()};
    total.fill(0);
    for (Index first = 0; first < right.rows(); first += block) {
      const Index count = std::min(block, right.rows() - first);
      const Rows<S> part = product(executor, features_.slice(first, count).transposed(),
                                   Rows<S>::of(right.slice(first, count)));
      for (Index i = 0; i < size(); ++i) {
        for (Index j = 0; j < right.columns(); ++j) total.view()(i, j) += part.view()(i, j);
      }
    }
    return total;
  }

  /// Gauss-Jordan in place, which needs no pivoting on a positive definite matrix.
  CANDOR_NOINLINE static Solver solver_for(const Rows<Wide>& gram, double penalty) {
    Rows<Wide> rows = Rows<Wide>::of(gram.view());
    const MatrixView<double> a = rows.view();
    for (Index j = 0; j < a.rows(); ++j) a(j, j) += penalty;
    for (Index j = 0; j < a.rows(); ++j) {
      const double scale = 1 / std::exchange(a(j, j), 1);
      for (Index r = 0; r < rows.registers(); ++r) rows[j][r] *= scale;
      for (Index i = 0; i < a.rows(); ++i) {
        if (i != j) add_scaled(rows[i], -std::exchange(a(i, j), 0), rows[j], rows.registers());
      }
    }
    double freedom = 0;
    for (Index j = 0; j < a.rows(); ++j) freedom += 1 - penalty * a(j, j);
    return {penalty, freedom, Rows<S>::of(a)};
  }

  CANDOR_NOINLINE static double inner_product(MatrixView<const float> a,
                                              MatrixView<const float> b) {
    double sum = 0;
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index j = 0; j < a.columns(); ++j) sum += double{a(i, j)} * b(i, j);
    }
    return sum;
  }

  /// The residuals' squares over the squared count of their degrees of freedom.
  [[nodiscard]] CANDOR_NOINLINE double validation_error(const Solver& solver, double total,
                                                        const Rows<S>& moments,
                                                        const Rows<S>& weights) const {
    const double residual = total - inner_product(moments.view(), weights.view()) -
                            solver.penalty * inner_product(weights.view(), weights.view());
    const double freedom = static_cast<double>(features_.rows()) - solver.degrees_of_freedom;
    return residual / (freedom * freedom);
  }

  template <class E>
  void find_leverage(const E& executor, const Solver& solver) {
    for_each_run(executor, features_.rows(), 48, [&](Index first, Index count) {
      const Rows<S> rows = Rows<S>::of(features_.slice(first, count));
      Rows<S> solved{count, solver.inverse.columns()};
      solved.fill(0);
      add_product(solved, 0, 1, features_.slice(first, count), solver.inverse);
      for (Index i = 0; i < count; ++i) {
        VectorView{leverage_}[first + i] = dot(rows[i], solved[i], rows.registers());
      }
    });
    penalty_ = solver.penalty;
  }

  CANDOR_NOINLINE void leave_out(MatrixView<const float> fitted, MatrixView<const float> targets,
                                 MatrixView<float> output) const {
    for (Index i = 0; i < output.rows(); ++i) {
      const float own = std::min(VectorView{leverage_}[i], 0.999F);
      for (Index j = 0; j < output.columns(); ++j) {
        output(i, j) = (fitted(i, j) - own * targets(i, j)) / (1 - own);
      }
    }
  }

  MatrixView<const float> features_;
  std::array<Solver, 8> solvers_;
  /// The weight of each row's own target in its fit, under `penalty_`.
  std::vector<float> leverage_;
  double penalty_ = 0;
};

}  // namespace candor::detail
