#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/estimation/detail/kernel_basis.hpp"
#include "candor/estimation/detail/ridge.hpp"
#include "candor/estimation/predictor.hpp"

namespace candor {

/// A fitted `RidgePredictor` or `KernelPredictor`, which scores new rows. It holds no training row.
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
    Matrix<float> result(points.rows(), coefficients_.columns());
    detail::for_each_block(points.rows(), [&](Index first, Index count) {
      Matrix<float> design(count, coefficients_.rows(), 1);
      basis_.expand(executor, points.slice(first, count),
                    detail::left_columns(design.view(), design.columns() - 1));
      executor.multiply(design, coefficients_, result.view().slice(first, count));
    });
    return result;
  }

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

 private:
  detail::KernelBasis basis_;
  Matrix<float> coefficients_;
};

namespace detail {

/// Targets less their class's share, over the root of that share. A least-squares score grows with
/// the size of its class, and this keeps a rare class's from being drowned.
template <class E>
CANDOR_NOINLINE Matrix<float> standardised_targets(const E& executor,
                                                   MatrixView<const float> targets) {
  const std::vector<double> shares = column_means(executor, targets);
  const auto classes = static_cast<double>(targets.columns());
  Matrix<float> result{targets};
  std::vector<double> factors;
  factors.reserve(shares.size());
  for (const double share : shares) {
    factors.push_back(1 / std::sqrt(classes * (share + 1 / static_cast<double>(targets.rows()))));
  }
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index j = 0; j < result.columns(); ++j) {
      result(i, j) =
          static_cast<float>((result(i, j) - VectorView{shares}[j]) * VectorView{factors}[j]);
    }
  }
  return result;
}

}  // namespace detail

/// An `OutOfSamplePredictor` for classes with straight borders: a ridge regression from points to
/// targets, from which each group is left out in closed form.
class RidgePredictor {
 public:
  /// There is at least one row.
  template <Executor E>
  RidgePredictor(const E& executor, const TrainingPoints& rows)
      : RidgePredictor{executor, rows, detail::KernelBasis{}} {}

  template <Executor E>
  void score(const E& executor, MatrixView<const float> targets, MatrixView<float> scores) {
    detail::check_shape("score", "scores", scores, detail::shape_of(targets));
    write_rows(ridge_.predict_left_out(executor, weighted(executor, targets)), scores);
  }

  /// The fit to all rows, on the scale of `score`.
  template <Executor E>
  [[nodiscard]] RidgeModel fit(const E& executor, MatrixView<const float> targets) const {
    const Matrix<float> fitted = ridge_.fit(executor, weighted(executor, targets)).coefficients;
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
    return ridge_.fit(executor, weighted(executor, targets)).error;
  }
  /// @endcond

 protected:
  template <Executor E>
  RidgePredictor(const E& executor, const TrainingPoints& rows, detail::KernelBasis basis)
      : basis_{std::move(basis)}, order_(rows.groups.order().begin(), rows.groups.order().end()) {
    const Index size = basis_.size(rows.points.columns());
    if (!basis_.is_linear()) whitening_ = basis_.whitening(executor);
    Matrix<float> design(rows.points.rows(), size + 1);
    detail::for_each_block(design.rows(), [&](Index first, Index count) {
      const MatrixView<float> block = detail::left_columns(design.view().slice(first, count), size);
      const std::span<const Index> ids{order_.data() + first, static_cast<std::size_t>(count)};
      basis_.expand(executor, detail::rows_at(executor, rows.points, ids), block);
      if (!basis_.is_linear()) executor.multiply(block, whitening_.view().transposed(), block);
    });
    means_ = detail::column_means(executor, detail::left_columns(design.view(), size));
    centre_and_weigh(design, rows.copies);
    ridge_ = {executor, std::move(design), rows.groups, rows.copies.size()};
  }

 private:
  /// The last column becomes the intercept's, so large that the penalty hardly touches it.
  CANDOR_NOINLINE void centre_and_weigh(Matrix<float>& design, const RowGroups& copies) {
    const Index size = design.columns() - 1;
    for (Index n = 0; n < design.rows(); ++n) {
      for (Index j = 0; j < size; ++j) design(n, j) -= static_cast<float>(VectorView{means_}[j]);
    }
    const double squares = detail::sum_of_squares(design) / static_cast<double>(design.rows());
    constant_ = std::sqrt(std::max(squares, 1e-12));
    for (Index n = 0; const Index i : order_) {
      const float root = 1 / std::sqrt(static_cast<float>(copies[copies.of(i)].size()));
      roots_.push_back(root);
      design(n, size) = static_cast<float>(constant_);
      for (Index j = 0; j <= size; ++j) design(n, j) *= root;
      ++n;
    }
  }

  template <class E>
  [[nodiscard]] CANDOR_NOINLINE Matrix<float> weighted(const E& executor,
                                                       MatrixView<const float> targets) const {
    detail::check_shape("score", "targets", targets, {std::ssize(order_), targets.columns()});
    Matrix<float> result =
        detail::rows_at(executor, detail::standardised_targets(executor, targets), order_);
    for (Index n = 0; n < result.rows(); ++n) {
      for (Index j = 0; j < result.columns(); ++j) result(n, j) *= VectorView{roots_}[n];
    }
    return result;
  }

  CANDOR_NOINLINE void write_rows(const Matrix<float>& predicted, MatrixView<float> scores) const {
    for (Index n = 0; n < predicted.rows(); ++n) {
      for (Index j = 0; j < predicted.columns(); ++j) {
        scores(VectorView{order_}[n], j) = predicted(n, j) / VectorView{roots_}[n];
      }
    }
  }

  detail::KernelBasis basis_;
  Matrix<float> whitening_;
  /// The rows as the regression has them, and the roots of their weights.
  std::vector<Index> order_;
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
