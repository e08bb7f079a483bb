#pragma once

#include <string_view>
#include <utility>

#include "candor/estimation/weighed_evidence.hpp"
#include "candor/label/detail/default_estimate.hpp"

namespace candor {
namespace detail {

inline void check_options(std::string_view where, const HeldOutOptions& options) {
  checked(where, "k", options.k, positive);
  checked(where, "rounds", options.rounds.value_or(1), positive);
  checked(where, "centres", options.centres.value_or(1), positive);
  check_kept_classes(where, options.kept_classes);
}

template <class E, class Embeddings>
void check_held_out(std::string_view where, const Embeddings& embeddings, const LabelShares& given,
                    const HeldOutOptions& options) {
  check_options(where, options);
  if (!options.groups.empty())
    check_size(where, "groups", VectorView{options.groups}, given.samples());
  check_embeddings<E>(where, input_matrix(embeddings), given);
}

/// The probabilities, their lists and the groups alone, for any number of rows.
template <class E, class Embeddings, class Search>
WeighedEvidence held_out_and_groups(const E& executor, Embeddings embeddings,
                                    const LabelShares& given, const HeldOutOptions& options,
                                    Search& index) {
  check_held_out<E>("held_out_probabilities", embeddings, given, options);
  WeighedEvidence result{given, Matrix<float>(0, given.classes()), {}, {}, {}, {}, {}, {}};
  if (given.samples() == 0) return result;
  DefaultEstimate estimate{
      executor, points_of(executor, embeddings, given, {options.groups, options.seed}, index),
      given,    list_length(given, classes_to_train, options.kept_classes),
      options,  index};
  result.probabilities = std::move(estimate.classes.probabilities);
  result.groups = estimate.rows.groups.ids();
  result.shortlists = std::move(estimate.given.shortlists().classes);
  return result;
}

}  // namespace detail

/// Predicts each row's class from the other rows' labels, as cross-validation would, and returns
/// the N x K probabilities.
///
/// It pools three predictors: a row's neighbours, a ridge regression and a kernel model. None has
/// seen the labels of that row, its copies or its group. The N x d `embeddings` must be finite, and
/// must not come from a network that was trained on these labels. docs/methods/held-out.md has the
/// method.
///
/// @code
/// const auto held_out = candor::held_out_probabilities(candor::par, embeddings, {labels, K});
/// @endcode
template <Executor E, MatrixLike Embeddings, detail::GivenLabels Given = CandidateSets,
          class Search = AutoIndex>
Matrix<float> held_out_probabilities(const E& executor, const Embeddings& embeddings,
                                     const Given& given, const HeldOutOptions& options = {},
                                     Search index = {}) {
  WeighedEvidence found = detail::held_out_and_groups(executor, detail::input_matrix(embeddings),
                                                      LabelShares{given}, options, index);
  if (found.columns().listed()) return found.dense(executor, found.probabilities);
  return std::move(found.probabilities);
}

}  // namespace candor
