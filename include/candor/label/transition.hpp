#pragma once

#include <cmath>
#include <string_view>
#include <type_traits>
#include <utility>

#include "candor/core/concepts.hpp"
#include "candor/core/matrix.hpp"
#include "candor/core/reductions.hpp"
#include "candor/core/value_checks.hpp"

// A transition matrix T has T(j, k) = P(given label k | true class j). Its rows sum to 1.
namespace candor {
namespace detail {

/// Sums the rows of each given label, over batches of up to `batch` rows.
template <class E>
class TransitionCounts {
 public:
  using Space = SpaceOf<E>;

  TransitionCounts(const E& executor, Index classes, Index batch)
      : executor_{&executor},
        sums_{executor, classes, classes, batch},
        items_{sort_items_for(executor, batch)},
        starts_{vector_for<Index>(executor, classes + 1)} {}

  template <class T, class Label>
  void add(MatrixView<const T, Space> probabilities, VectorView<const Label, Space> labels) {
    const auto items = entries_of(items_).slice(0, labels.size());
    executor_->for_each(items.size(), [=] CANDOR_KERNEL(Index i) {
      items[i] = SortItem::of(static_cast<Index>(labels[i]), 0, i);
    });
    executor_->sort(items, starts_);
    sums_.add(starts_.data(), [=] CANDOR_KERNEL(Index n, typename E::Team team, double* sums) {
      each_entry(
          local(probabilities.row(items[n].row)),
          [&](Index j, T q) { sums[j] += static_cast<double>(q); }, team);
    });
  }

  [[nodiscard]] Matrix<double> by_label() && { return std::move(sums_).totals(); }

 private:
  const E* executor_;
  GroupSums<E> sums_;
  VectorIn<Space, SortItem> items_;
  VectorIn<Space, Index> starts_;
};

/// A class without mass gets a row of the identity.
inline Matrix<double> transition_of(const Matrix<double>& by_label) {
  Matrix<double> result{by_label.view().transposed()};
  for (Index j = 0; j < result.rows(); ++j) {
    double mass = 0;
    for (Index k = 0; k < result.columns(); ++k) mass += result(j, k);
    for (Index k = 0; k < result.columns() && mass > 0; ++k) result(j, k) /= mass;
    if (mass == 0) result(j, j) = 1;
  }
  return result;
}

/// The rows of `probabilities` times rows `labels` of the transposed matrix.
template <class P, class M, class T>
struct TransitionPosteriorKernel {
  static constexpr int arrays = 2;

  MatrixView<const P> probabilities;
  MatrixView<const M> by_label;
  const Index* labels;
  MatrixView<T> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto q = row.load(probabilities, 0);
    auto product = row.load(by_label, 0, labels);
    const auto total = row.sum([&](const auto& j) { return product[j] *= q[j]; });
    row.each([&](const auto& j) { product[j] = select(total > 0, product[j] / total, q[j]); });
    row.store(output, product);
  }
};

}  // namespace detail

/// Estimates how labels go wrong, as a K x K matrix T in which T(j, k) is the chance of the label k
/// for the true class j. `probabilities` (N x K) has each row's distribution over its true class,
/// and `labels` its given label. T(j, k) is the share of class j's total probability that lies on
/// rows with the label k, which is the M-step of EM. A class without probability gets a row of the
/// identity.
/// @code
/// const auto transition = candor::transition_matrix(candor::par, probabilities, labels);
/// @endcode
template <Executor E, MatrixLike Probabilities, VectorLike S>
Matrix<double> transition_matrix(const E& executor, const Probabilities& probabilities,
                                 const S& labels) {
  const auto q = detail::input_matrix(probabilities);
  const auto given = detail::input_vector(labels);
  detail::check_labelled_probabilities(executor, "transition_matrix", q, given);
  if (q.columns() == 0) return {};
  detail::TransitionCounts counts{executor, q.columns(), q.rows()};
  counts.add(q, given);
  return detail::transition_of(std::move(counts).by_label());
}

/// Combines each row's probabilities q with its given label, by Bayes' rule. The posterior of class
/// j is in proportion to q_j T(j, label), which is the E-step of EM; where all those products are
/// 0, it stays q. `probabilities` and `posterior` are B x K and may be the same memory, and
/// `transition` is K x K.
/// @code
/// const auto transition = candor::transition_matrix(candor::par, probabilities, labels);
/// candor::transition_posterior(candor::par, probabilities, labels, transition, probabilities);
/// @endcode
template <Executor E, MatrixLike Probabilities, VectorLike S, MatrixLike Transition,
          MatrixLike Output>
void transition_posterior(const E& executor, const Probabilities& probabilities, const S& labels,
                          const Transition& transition, Output&& posterior) {
  constexpr std::string_view where = "transition_posterior";
  static_assert(!std::is_integral_v<detail::Element<Output>>,
                "candor: a posterior cannot be integers");
  const auto q = detail::input_matrix(probabilities);
  const auto given = detail::input_vector(labels);
  const auto matrix = detail::input_matrix(transition);
  const auto output = detail::output_matrix(posterior);
  detail::check_space<E>(given, matrix, output);
  detail::check_probabilities(executor, where, q);
  detail::check_size(where, "labels", given, q.rows());
  detail::check_shape(where, "transition", matrix, {q.columns(), q.columns()});
  check_entries(executor, where, "transition", matrix, detail::unit_interval);
  detail::check_output(where, "posterior", output, q);
  const auto order = checked_indices(executor, where, "labels", given, q.columns());
  executor.for_each_row(
      q, detail::TransitionPosteriorKernel<detail::Element<Probabilities>,
                                           detail::Element<Transition>, detail::Element<Output>>{
             detail::local(q), detail::local(matrix.transposed()), order.data(),
             detail::local(output)});
}

/// Returns the mean absolute difference between the entries of two K x K transition matrices.
/// Throws `InvalidArgument` for an entry outside [0, 1].
/// @code
/// const candor::Matrix<double> estimate{{0.8, 0.2}, {0, 1}}, truth{{1, 0}, {0, 1}};
/// const double error = candor::transition_error(estimate, truth);  // 0.1
/// @endcode
template <MatrixLike Estimate, MatrixLike Truth>
double transition_error(const Estimate& estimate, const Truth& truth) {
  constexpr std::string_view where = "transition_error";
  const auto a = detail::input_matrix(estimate);
  const auto b = detail::input_matrix(truth);
  const Index classes = detail::checked_classes(where, a.rows());
  detail::check_shape(where, "estimate", a, {classes, classes});
  detail::check_shape(where, "truth", b, {classes, classes});
  detail::check_values(where, "estimate", a, detail::unit_interval);
  detail::check_values(where, "truth", b, detail::unit_interval);
  double total = 0;
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes; ++k) {
      total += std::abs(static_cast<double>(a(j, k)) - static_cast<double>(b(j, k)));
    }
  }
  return total / static_cast<double>(classes * classes);
}

}  // namespace candor
