#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <numeric>
#include <span>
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

/// Targets that need not all be in memory. `write(places, output)` gives those of some rows.
struct RidgeTargets {
  Index columns;
  std::function<void(std::span<const Index>, MatrixView<float>)> write;
};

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
    /// The large group that was last left out, and the coefficients without it.
    Index left_out = -1;
    Matrix<float> without{};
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
    const double least =
        sum_of_squares(executor, design_) * std::max(5e-6, 0.01 / independent_rows_);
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

  [[nodiscard]] const RowGroups& groups() const { return groups_; }

  /// The fit to all rows, under the penalty that generalised cross-validation chooses.
  template <class E>
  [[nodiscard]] Fit fit(const E& executor, const RidgeTargets& targets) const {
    Fit best{{}, Matrix<float>(design_.columns(), targets.columns)};
    const double total = add_moments(executor, 1, 0, design_.rows(), targets, best.moments);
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

  /// A fit for `predict_left_out`.
  template <class E>
  [[nodiscard]] Fit fit_to_leave_out(const E& executor, const RidgeTargets& targets) {
    Fit all = fit(executor, targets);
    // Later targets are the predictors' own posteriors. They are smooth, and would pass for
    // noise-free.
    if (std::exchange(first_targets_, false))
      least_penalty_ = std::max<std::size_t>(all.penalty, 1) - 1;
    if (Solver& solver = solvers_.at(all.penalty); solver.alone.empty())
      prepare_groups(executor, solver);
    return all;
  }

  /// Whether a group's rows may be predicted a few at a time.
  [[nodiscard]] bool is_large(Index group) const {
    return std::ssize(groups_[group]) > design_.columns();
  }

  /// Predicts the rows at these rising `places`, which have all rows of a group or none, unless it
  /// `is_large`.
  template <class E>
  void predict_left_out(const E& executor, Fit& all, const RidgeTargets& targets,
                        std::span<const Index> places, MatrixView<float> output) const {
    const Solver& solver = solvers_.at(all.penalty);
    const Matrix<float> x = rows_at(executor, design_, places);
    executor.multiply(x, all.coefficients, output);
    const Scratch<float> own{output.rows(), output.columns()};
    targets.write(places, own.matrix());
    const auto group_at = [&](Index n) {
      return groups_.of(VectorView{groups_.order()}[VectorView{places}[n]]);
    };
    executor.for_each(
        output.rows(),
        [&](Index n) {
          const Index g = group_at(n);
          const Index count = std::ssize(groups_[g]);
          if (is_large(g) || VectorView{places}[n] != groups_.start(g)) return;
          leave_out(count == 1 ? MatrixView{&VectorView{solver.alone}[g], 1, 1}
                               : solver.without.at(g).view(),
                    own.matrix().slice(n, count), output.slice(n, count));
        },
        output.columns());
    for (Index first = 0, end = 0; first < output.rows(); first = end) {
      const Index g = group_at(first);
      while (end < output.rows() && group_at(end) == g) ++end;
      if (!is_large(g)) continue;
      if (std::exchange(all.left_out, g) != g) {
        Matrix<float> moments = all.moments;
        add_moments(executor, -1, groups_.start(g), std::ssize(groups_[g]), targets, moments);
        all.without = solve_by_factor(executor, solver.without.at(g), moments);
      }
      executor.multiply(x.view().slice(first, end - first), all.without,
                        output.slice(first, end - first));
    }
  }

 private:
  struct Solver {
    double penalty = 0;
    double freedom = 0;
    /// The `inverse_cholesky` of the Gram matrix with the penalty on its diagonal.
    Matrix<float> factor;
    /// For each group of several rows, once needed, the `inverse_cholesky` of I - H, where H is the
    /// group's block of the hat matrix. For a large group it is that of the other rows' regression.
    std::map<Index, Matrix<float>> without;
    /// The same for each group of one row.
    std::vector<float> alone;
  };

  static constexpr double least_residual_share = 1e-4;

  /// Adds or takes off X'Y of a run of rows, and returns the sum of their targets' squares.
  template <class E>
  double add_moments(const E& executor, float sign, Index first, Index count,
                     const RidgeTargets& targets, Matrix<float>& moments) const {
    double squares = 0;
    std::vector<Index> places;
    const Index size = rows_at_once(targets.columns);
    for (const Index end = first + count; first < end; first += size) {
      resize(places, std::min(size, end - first));
      std::iota(places.begin(), places.end(), first);
      const Scratch<float> y{std::ssize(places), targets.columns};
      targets.write(places, y.matrix());
      squares += sum_of_squares(executor, y.matrix());
      const auto x = design_.view().slice(first, std::ssize(places));
      add_multiple(moments, sign, product_of(executor, x.transposed(), y.matrix()));
    }
    return squares;
  }

  template <class E>
  void prepare_groups(const E& executor, Solver& solver) const {
    resize(solver.alone, groups_.size());
    for (Index g = 0; g < groups_.size(); ++g) {
      if (groups_[g].size() > 1)
        solver.without.emplace_hint(solver.without.end(), g, Matrix<float>{});
    }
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
            const auto own =
                whitened.view().slice(groups_.start(g) - start, std::ssize(groups_[g]));
            if (own.rows() > 1) {
              solver.without.at(g) = factor_without(executor, solver, g, own);
            } else {
              VectorView{solver.alone}[g] = static_cast<float>(
                  1 / std::sqrt(std::max(1 - sum_of_squares(own), least_residual_share)));
            }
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
      add_multiple(rest, -1, product_of(executor, x.transposed(), x));
      return inverse_cholesky(rest, 1, solver.penalty, solver.penalty);
    }
    return inverse_cholesky(product_of(executor, whitened, whitened.transposed()), -1, 1,
                            least_residual_share);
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
