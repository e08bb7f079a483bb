#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/core/neighbour_graph.hpp"
#include "candor/estimation/detail/tables.hpp"
#include "candor/estimation/row_groups.hpp"

namespace candor {

/// Scores the classes of each training row from a fit that has not seen the targets of that row or
/// of its group. `targets` has each row's class probabilities, and both tables are N x K. Scores
/// are finite and act as logits; a pool fits their scale and the classes' offsets.
template <class P, class E>
concept OutOfSamplePredictor =
    Executor<E> &&
    requires(P& predictor, const E& executor, MatrixView<const float> targets,
             MatrixView<float> scores) { predictor.score(executor, targets, scores); };

namespace detail {

/// A predictor, or a range of pointers to any number of them.
template <class P, class E>
concept OneOrMorePredictors = OutOfSamplePredictor<P, E> || requires(P& list) {
  { **list.begin() } -> OutOfSamplePredictor<E>;
};

template <class E, class P>
bool has_a_predictor(const P& one_or_many) {
  if constexpr (OutOfSamplePredictor<P, E>) {
    return true;
  } else {
    return one_or_many.begin() != one_or_many.end();
  }
}

/// The nearest others of some rows, by their places among those `rows`.
struct KnownGraph {
  Matrix<std::int32_t> neighbours{};
  std::vector<Index> rows{};
  /// The sum of the points' squares, which shows whether they have changed since.
  double squares = 0;
  /// Whether `AutoIndex` found it by the cosine, and was not cut short.
  bool is_usual = false;
};

}  // namespace detail

/// The training rows as the library's predictors see them. `prepare_points` makes it.
struct TrainingPoints {
  Matrix<float> points;
  /// The sets of copies and near copies. Each counts as one row.
  RowGroups copies;
  /// The rows that must not vouch for each other. Copies are in one group.
  RowGroups groups;
  /// @cond
  detail::KnownGraph graph{};
  /// @endcond
};

/// An `OutOfSamplePredictor` that copies your own N x K probabilities. They must come from
/// cross-validation, or from a model that has not seen these labels.
///
/// @code
/// const candor::Evidence evidence{{labels, K}};
/// const auto prepared = candor::prepare_points(candor::par, embeddings, evidence.shares());
/// const auto fit = candor::fit_evidence(candor::par, prepared, evidence, {}, {},
///                                       candor::GivenProbabilities{cross_validated});
/// @endcode
class GivenProbabilities {
 public:
  template <MatrixLike Probabilities>
  explicit GivenProbabilities(const Probabilities& probabilities)
      : probabilities_{
            detail::checked_probabilities(where, "probabilities", probabilities,
                                          detail::shape_of(detail::input_matrix(probabilities)))} {}

  template <Executor E>
  void score(const E& executor, MatrixView<const float> /*targets*/,
             MatrixView<float> scores) const {
    detail::check_shape(where, "probabilities", probabilities_.view(), detail::shape_of(scores));
    detail::write_log_ratios(executor, probabilities_,
                             detail::column_means(executor, probabilities_), 1e-6, scores);
  }

 private:
  static constexpr std::string_view where = "GivenProbabilities";

  Matrix<float> probabilities_;
};

}  // namespace candor
