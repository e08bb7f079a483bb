#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "candor/core/ranks.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/index/auto_index.hpp"
#include "candor/index/detail/check_graph.hpp"
#include "candor/label/detail/centred_embeddings.hpp"
#include "candor/label/detail/pooling.hpp"

namespace candor {

/// For `held_out_probabilities`.
struct HeldOutOptions {
  /// At least 1: how many neighbours vote.
  Index k = 20;
  /// At least 1: how often the witnesses are heard, each time on the posteriors of the last.
  Index rounds = 8;
};

namespace detail {

/// The mean of a row's neighbours' posteriors, in which nearer ones count more.
CANDOR_NOINLINE inline void vote_by_rank(VectorView<const std::int32_t> neighbours,
                                         const Matrix<float>& posterior, float* votes) {
  const auto weight_at = [](Index rank) { return 1 / static_cast<float>(rank + 5); };
  float total = 0;
  for (Index n = 0; n < neighbours.size(); ++n) total += weight_at(n);
  std::fill_n(votes, posterior.columns(), 0.0F);
  for (Index n = 0; n < neighbours.size(); ++n) {
    const float weight = weight_at(n) / total;
    const float* row = &posterior(neighbours[n], 0);
    for (Index j = 0; j < posterior.columns(); ++j) votes[j] += weight * row[j];
  }
}

/// Adds `sign` times each column's number to it.
inline void shift_columns(Matrix<float>& table, const std::vector<double>& shifts, double sign) {
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index j = 0; j < table.columns(); ++j) {
      table(i, j) += static_cast<float>(sign * VectorView{shifts}[j]);
    }
  }
}

/// Whether the rows' likeliest classes are among their labels more than by chance, by three
/// standard errors.
inline bool beats_chance(const Matrix<float>& prior, const LabelShares& given) {
  std::vector<double> by_chance(static_cast<std::size_t>(given.classes()));
  for (const Index i : given.labelled()) {
    given.each(i, [&](Index k, double share) {
      VectorView{by_chance}[k] += share / static_cast<double>(given.labelled().size());
    });
  }
  double lead = 0;
  double variance = 0;
  for (const Index i : given.labelled()) {
    const Index top = top_class(prior.row(i));
    const double gain = given(i, top) - VectorView{by_chance}[top];
    lead += gain;
    variance += gain * gain;
  }
  return lead > 3 * std::sqrt(variance);
}

template <class E, class Search>
Matrix<float> hear_witnesses(const E& executor, const Matrix<float>& points,
                             const LabelShares& given, HeldOutOptions options, Search& index) {
  NeighbourGraph graph;
  index.build_graph(executor, points.view(), options.k, graph);
  check_built_graph(executor, graph, given.samples());
  typename E::RidgeProbe ridge{executor, points};
  Matrix<float> posterior(given.samples(), given.classes());
  Matrix<float> votes = posterior;
  Matrix<float> fit = posterior;
  Matrix<float> prior = posterior;
  for (Index i = 0; i < given.samples(); ++i) {
    given.each(i, [&](Index k, double share) { posterior(i, k) = static_cast<float>(share); });
  }
  Witness neighbours{votes, 0.5};
  Witness probe{fit, 3};
  std::optional<NoiseModel> noise;
  for (Index round = 0; round < options.rounds; ++round) {
    executor.for_each(
        votes.rows(),
        [&](Index i) { vote_by_rank(graph.neighbours.row(i), posterior, &votes(i, 0)); },
        options.k * votes.columns());
    take_logarithms(executor, votes, 0.05 / static_cast<double>(votes.columns()));
    const std::vector<double> class_shares = column_means(posterior);
    shift_columns(posterior, class_shares, -1);
    ridge.predict_left_out(executor, posterior, fit);
    shift_columns(fit, class_shares, 1);

    pool(executor, neighbours, probe, prior);
    if (!noise) noise.emplace(prior, given);
    for (int step = 0; step < 2; ++step) {
      improve_weights(neighbours, probe, prior, *noise);
      pool(executor, neighbours, probe, prior);
    }
    balance(prior, 0.5);
    // From the second round on, a row's label comes back to it through other rows' posteriors.
    // Where the embeddings say nothing, that echo would be all there is to hear.
    if (round == 0 && !beats_chance(prior, given)) break;
    noise.emplace(prior, given).posterior(executor, prior, posterior);
  }
  return prior;
}

}  // namespace detail

/// Each row's class probabilities as the other rows' labels tell them, as an N x K matrix.
///
/// Two witnesses speak on each row: its neighbours, and a ridge regression fitted without it. How
/// much each counts is fitted to the given labels, under a model of their noise. `embeddings` must
/// not come from a network that was trained on these labels. docs/consensus.md has the method.
template <Executor E, MatrixLike Embeddings, detail::GivenLabels Given = CandidateSets,
          class Search = AutoIndex>
Matrix<float> held_out_probabilities(const E& executor, const Embeddings& embeddings,
                                     const Given& given, HeldOutOptions options = {},
                                     Search index = {}) {
  constexpr std::string_view where = "held_out_probabilities";
  static_assert(detail::OnHost<E> && !detail::AcrossRanks<E>,
                "candor: held_out_probabilities runs on seq or par, with all rows");
  detail::require_index<Search, E>();
  const auto rows = detail::input_matrix(embeddings);
  detail::checked(where, "k", options.k, detail::positive);
  detail::checked(where, "rounds", options.rounds, detail::positive);
  detail::check_search<E>(where, "embeddings", rows, options.k);
  detail::check_shape(where, "embeddings", rows, {given.samples(), rows.columns()});
  detail::check_values(where, "embeddings", rows, {'[', -1e300, 1e300, ']'});
  if (given.samples() < 2) {
    return {given.samples(), given.classes(), 1 / static_cast<float>(given.classes())};
  }
  return detail::hear_witnesses(executor, detail::centred_embeddings(rows),
                                detail::LabelShares{given}, options, index);
}

}  // namespace candor
