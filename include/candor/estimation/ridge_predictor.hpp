#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/estimation/detail/kernel_basis.hpp"
#include "candor/estimation/detail/ridge.hpp"
#include "candor/estimation/predictor.hpp"

namespace candor {

/// A fitted `RidgePredictor` or `KernelPredictor`, which scores new rows. It holds no training row.
///
/// @code
/// const candor::LabelShares given{{labels, K}};
/// const auto prepared = candor::prepare_points(candor::par, embeddings, given);
/// const candor::RidgePredictor ridge{candor::par, prepared};
/// const candor::RidgeModel model = ridge.fit(candor::par, given.targets());
/// const auto new_points = prepared.map.points(candor::par, std::as_const(queries).view());
/// const candor::Matrix<float> scores = model.scores(candor::par, new_points);
/// @endcode
class RidgeModel {
 public:
  RidgeModel() = default;

  /// @cond
  RidgeModel(detail::KernelBasis basis, Matrix<float> coefficients)
      : basis_{std::move(basis)}, coefficients_{std::move(coefficients)} {}

  [[nodiscard]] const detail::KernelBasis& basis() const { return basis_; }
  /// A row for each function of the basis, and a last one for the intercept.
  [[nodiscard]] const Matrix<float>& coefficients() const { return coefficients_; }

  /// Adds a multiple of another fit of the same predictor.
  void add(double weight, const RidgeModel& other) {
    if (coefficients_.rows() == 0) {
      *this = {other.basis_,
               Matrix<float>(other.coefficients_.rows(), other.coefficients_.columns())};
    }
    for (Index n = 0; n < coefficients_.rows() * coefficients_.columns(); ++n) {
      coefficients_.data()[n] += static_cast<float>(weight) * other.coefficients_.data()[n];
    }
  }
  /// @endcond

  /// The N x K scores of N points.
  template <Executor E>
  [[nodiscard]] Matrix<float> scores(const E& executor, MatrixView<const float> points) const {
    const Index columns = basis_.is_linear() ? coefficients_.rows() - 1 : basis_.centres.columns();
    detail::check_shape("RidgeModel", "points", points, {points.rows(), columns});
    Matrix<float> result(points.rows(), coefficients_.columns());
    detail::for_each_block(points.rows(), [&](Index first, Index count) {
      Matrix<float> design(count, coefficients_.rows(), 1);
      basis_.expand(executor, points.slice(first, count),
                    detail::left_columns(design.view(), design.columns() - 1));
      executor.multiply(design, coefficients_, result.view().slice(first, count));
    });
    return result;
  }

  /// @cond
  template <Executor E>
  void save(const E& /*executor*/, CheckpointWriter& out) const {
    out.write("centres", basis_.centres);
    out.write("width", basis_.width);
    out.write("coefficients", coefficients_);
  }

  /// The model whose records' names start with `part`, for points of so many columns.
  static RidgeModel read(CheckpointReader& in, const std::string& part, Index columns,
                         Index classes) {
    const auto finite = detail::within(detail::finite);
    detail::KernelBasis basis{in.read<Matrix<float>>(part + "centres", finite),
                              in.read<double>(part + "width", detail::within(detail::positive))};
    if (!basis.is_linear() && basis.centres.columns() != columns) {
      in.refuse(part + "centres", "have another number of columns than the points");
    }
    const detail::Shape shape{basis.size(columns) + 1, classes};
    return {std::move(basis),
            detail::read_shaped<Matrix<float>>(in, part + "coefficients", shape, finite)};
  }
  /// @endcond

 private:
  detail::KernelBasis basis_;
  Matrix<float> coefficients_;
};

namespace detail {

/// Targets less their class's share, over the root of that share. A least-squares score grows with
/// the size of its class, and this keeps a rare class's from being drowned.
class StandardisedTargets {
 public:
  /// The `shares` are those among so many `rows`.
  StandardisedTargets(ClassRows targets, const std::vector<double>& shares, Index rows)
      : targets_{std::move(targets)} {
    const auto classes = static_cast<double>(targets_.classes());
    for (const double share : shares) {
      shares_.push_back(static_cast<float>(share));
      factors_.push_back(
          static_cast<float>(1 / std::sqrt(classes * (share + 1 / static_cast<double>(rows)))));
    }
  }

  CANDOR_NOINLINE void write(Index row, float weight, float* output) const {
    targets_.write(row, output);
    for (std::size_t j = 0; j < shares_.size(); ++j)
      output[j] = (output[j] - shares_[j]) * factors_[j] * weight;
  }

 private:
  ClassRows targets_;
  std::vector<float> shares_;
  std::vector<float> factors_;
};

/// Calls `visit(places)` for blocks of about `size` of the `wanted` places in the groups' order.
/// With one place of a group that is at most `widest`, a block has them all.
template <class Wanted, class Visit>
void for_each_block_of(const RowGroups& groups, Index widest, Index size, Wanted wanted,
                       Visit visit) {
  std::vector<Index> places;
  for (Index g = 0; g < groups.size(); ++g) {
    const bool whole = std::ssize(groups[g]) <= widest;
    const bool any = whole && std::ranges::any_of(groups[g], wanted);
    for (Index place = groups.start(g); const Index i : groups[g]) {
      if (whole ? any : wanted(i)) places.push_back(place);
      const bool may_end = ++place == groups.start(g + 1) || !whole;
      if (may_end && std::ssize(places) >= size) visit(std::exchange(places, {}));
    }
  }
  if (!places.empty()) visit(places);
}

}  // namespace detail

/// An `OutOfSamplePredictor` for classes with straight borders: a ridge regression from points to
/// targets, from which each group is left out in closed form.
///
/// @code
/// const candor::LabelShares given{{labels, K}};
/// const auto prepared = candor::prepare_points(candor::par, embeddings, given);
/// candor::Matrix<float> scores(samples, K);
/// candor::RidgePredictor{candor::par, prepared}.score(candor::par, given.targets(), scores);
/// @endcode
class RidgePredictor {
 public:
  /// There is at least one row.
  template <Executor E>
  RidgePredictor(const E& executor, const TrainingPoints& rows)
      : RidgePredictor{executor, rows, detail::KernelBasis{}} {}

  template <Executor E>
  void score(const E& executor, MatrixView<const float> targets, MatrixView<float> scores) {
    detail::check_shape("score", "scores", scores, detail::shape_of(targets));
    const auto score_at = left_out(executor, detail::ClassRows{targets});
    const RowGroups& groups = ridge_.groups();
    detail::for_each_block_of(
        groups, width(), detail::rows_per_block, [](Index /*row*/) { return true; },
        [&](const std::vector<Index>& places) {
          const detail::Scratch<float> block{std::ssize(places), scores.columns()};
          score_at(places, block.matrix());
          for (Index n = 0; const Index place : places) {
            const auto row = scores.row(VectorView{groups.order()}[place]);
            detail::each_entry(block.matrix().row(n++), [&](Index j, float x) { row[j] = x; });
          }
        });
  }

  /// The fit to all rows, on the scale of `score`.
  template <Executor E>
  [[nodiscard]] RidgeModel fit(const E& executor, MatrixView<const float> targets,
                               detail::Columns columns = {}) const {
    const Matrix<float> fitted =
        ridge_.fit(executor, weighted(executor, detail::ClassRows{targets, columns})).coefficients;
    const Index size = std::ssize(means_);
    Matrix<float> coefficients = fitted;
    for (Index k = 0; k < fitted.columns(); ++k) {
      double intercept = constant_ * fitted(size, k);
      for (Index j = 0; j < size; ++j) intercept -= VectorView{means_}[j] * fitted(j, k);
      coefficients(size, k) = static_cast<float>(intercept);
    }
    if (!basis_.is_linear()) {
      executor.multiply(whitening_.view().transposed(), fitted.view().slice(0, size),
                        coefficients.view().slice(0, size));
    }
    return {basis_, std::move(coefficients)};
  }

  /// @cond
  template <Executor E>
  [[nodiscard]] double validation_error(const E& executor, MatrixView<const float> targets) const {
    return ridge_.fit(executor, weighted(executor, detail::ClassRows{targets})).error;
  }

  /// A group of more rows than this may be scored in parts.
  [[nodiscard]] Index width() const { return std::ssize(means_) + 1; }

  /// What writes the scores of a block from `for_each_block_of`. It refers to the arguments.
  template <Executor E>
  [[nodiscard]] std::function<void(std::span<const Index>, MatrixView<float>)> left_out(
      const E& executor, const detail::ClassRows& targets) {
    const detail::RidgeTargets rows = weighted(executor, targets);
    return [this, &executor, rows, all = ridge_.fit_to_leave_out(executor, rows)](
               std::span<const Index> places, MatrixView<float> scores) mutable {
      ridge_.predict_left_out(executor, all, rows, places, scores);
      for (Index n = 0; n < scores.rows(); ++n) {
        const float root = VectorView{roots_}[VectorView{places}[n]];
        if (root < 1) detail::each_entry(scores.row(n), [=](Index /*j*/, float& x) { x /= root; });
      }
    };
  }
  /// @endcond

 protected:
  template <Executor E>
  RidgePredictor(const E& executor, const TrainingPoints& rows, detail::KernelBasis basis)
      : basis_{std::move(basis)} {
    const Index size = basis_.size(rows.points.columns());
    if (!basis_.is_linear()) whitening_ = basis_.whitening(executor);
    Matrix<float> design(rows.points.rows(), size + 1);
    detail::for_each_block(design.rows(), [&](Index first, Index count) {
      const MatrixView<float> block = detail::left_columns(design.view().slice(first, count), size);
      const auto ids = VectorView{rows.groups.order()}.slice(first, count);
      basis_.expand(executor, detail::rows_at(executor, rows.points, ids), block);
      if (!basis_.is_linear()) executor.multiply(block, whitening_.view().transposed(), block);
    });
    means_ = detail::column_means(executor, detail::left_columns(design.view(), size));
    centre_and_weigh(executor, design, rows);
    ridge_ = {executor, std::move(design), rows.groups, rows.copies.size()};
  }

 private:
  /// The last column becomes the intercept's, so large that the penalty hardly touches it.
  template <class E>
  void centre_and_weigh(const E& executor, Matrix<float>& design, const TrainingPoints& rows) {
    const Index size = design.columns() - 1;
    const std::vector<float> means = detail::padded(means_);
    const auto centre = [&](Index n) {
      detail::each_entry(design.row(n), [&](Index j, float& x) { x -= VectorView{means}[j]; });
      return detail::sum_of_squares(design.view().slice(n, 1));
    };
    const double squares = executor.reduce(design.rows(), size, 0.0, detail::Add{}, centre);
    constant_ = std::sqrt(std::max(squares / static_cast<double>(design.rows()), 1e-12));
    for (Index n = 0; const Index i : rows.groups.order()) {
      const float root = 1 / std::sqrt(static_cast<float>(rows.copies[rows.copies.of(i)].size()));
      roots_.push_back(root);
      design(n, size) = static_cast<float>(constant_);
      if (root < 1) detail::each_entry(design.row(n), [=](Index /*j*/, float& x) { x *= root; });
      ++n;
    }
  }

  template <class E>
  [[nodiscard]] detail::RidgeTargets weighted(const E& executor,
                                              const detail::ClassRows& targets) const {
    const auto table = targets.table();
    detail::check_shape("score", "targets", table, {std::ssize(roots_), table.columns()});
    const detail::StandardisedTargets standardised{
        targets, detail::column_means(executor, table, targets.columns()), table.rows()};
    return {targets.classes(), [this, &executor, standardised](std::span<const Index> places,
                                                               MatrixView<float> output) {
              const auto write = [&](Index n) {
                const Index place = VectorView{places}[n];
                standardised.write(VectorView{ridge_.groups().order()}[place],
                                   VectorView{roots_}[place], &output(n, 0));
              };
              executor.for_each(output.rows(), write, output.columns());
            }};
  }

  detail::KernelBasis basis_;
  Matrix<float> whitening_;
  /// Of the rows' weights, in the order of their groups.
  std::vector<float> roots_;
  std::vector<double> means_;
  double constant_ = 0;
  detail::RidgeRegression ridge_;
};

/// For `KernelPredictor`.
struct KernelPredictorOptions {
  /// At least 1: the most centres. There is at most one for every two distinct rows.
  Index centres = 1000;
  std::uint64_t seed = 0;
};

/// An `OutOfSamplePredictor` for classes with curved borders: kernel ridge regression by Nystrom's
/// method, with the kernel exp(-distance / width). Each centre is the mean of several rows.
///
/// @code
/// const candor::LabelShares given{{labels, K}};
/// const auto prepared = candor::prepare_points(candor::par, embeddings, given);
/// candor::KernelPredictor kernel{candor::par, prepared, {.centres = 300}};
/// @endcode
class KernelPredictor : public RidgePredictor {
 public:
  template <Executor E>
  KernelPredictor(const E& executor, const TrainingPoints& rows,
                  KernelPredictorOptions options = {})
      : RidgePredictor{
            executor, rows,
            detail::KernelBasis::among(
                executor, rows,
                detail::checked("KernelPredictor", "centres", options.centres, detail::positive),
                options.seed)} {}
};

}  // namespace candor
