#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "candor/estimation/detail/column_weights.hpp"
#include "candor/estimation/detail/copies.hpp"
#include "candor/estimation/feature_map.hpp"

namespace candor {

/// For `prepare_points`.
struct PointOptions {
  /// Empty, or a number for each row. Rows with the same number are one group.
  std::vector<Index> groups{};
  std::uint64_t seed = 0;
};

/// The training rows' points, and the map that makes points of new rows.
struct PreparedPoints : TrainingPoints {
  FeatureMap map;
};

namespace detail {

template <class E, class View>
void check_embeddings(std::string_view where, View rows, const LabelShares& given) {
  static_assert(OnHost<E> && !E::spans_ranks,
                "candor: held-out probabilities are found on seq or par, with all rows");
  check_search<E>(where, "embeddings", rows, 0);
  check_shape(where, "embeddings", rows, {given.samples(), rows.columns()});
  check_values(where, "embeddings", rows, {'[', -1e300, 1e300, ']'});
}

/// A scale for each column, as a table's units need, or one for all, as embeddings do: whichever
/// predicts the labels better.
template <class E, class T>
FeatureMap better_scaling(const E& executor, MatrixView<const T> rows, const LabelShares& given,
                          std::uint64_t seed) {
  FeatureMap own{executor, rows};
  FeatureMap common = FeatureMap{executor, rows, false}.with_common_scale();
  const std::vector<Index> sample = sample_rows(given, RowGroups{rows.rows()}, seed);
  if (sample.empty()) return own;
  const Matrix<float> targets = SampleTargets{given}.of(sample);
  const auto few = rows_at(executor, rows, sample);
  const auto error_of = [&](const FeatureMap& map) {
    return LabelledSample{map.points(executor, few.view()), {}}
        .predictor(executor, seed)
        .validation_error(executor, targets);
  };
  return error_of(common) < error_of(own) ? common : own;
}

/// Joins the `named` groups through the rows' copies. Chains of copies by chance may join most
/// groups into one, which nothing is left to vouch for. Copies in different groups are then
/// separate records.
inline void join_groups(const RowGroups& named, TrainingPoints& rows) {
  const auto largest = [](const RowGroups& groups) {
    Index most = 0;
    for (Index g = 0; g < groups.size(); ++g) most = std::max(most, std::ssize(groups[g]));
    return most;
  };
  rows.groups = named.joined(rows.copies);
  if (largest(rows.groups) <= std::max({largest(named), largest(rows.copies), named.rows() / 5}))
    return;
  std::vector<Index> ids = named.ids();
  for (Index i = 0; Index & id : ids) id = id * rows.copies.size() + rows.copies.of(i++);
  rows.copies = RowGroups{named.rows(), ids};
  rows.groups = named;
}

template <class E, class Embeddings, class Search>
PreparedPoints points_of(const E& executor, Embeddings rows, const LabelShares& given,
                         const PointOptions& options, Search& index) {
  constexpr std::string_view where = "prepare_points";
  check_embeddings<E>(where, rows, given);
  checked(where, "the number of rows", rows.rows(), positive);
  const RowGroups named{rows.rows(), options.groups};
  PreparedPoints result{{}, better_scaling(executor, rows, given, options.seed)};
  result.points = result.map.points(executor, rows);
  find_copies(executor, result, given, index);
  join_groups(named, result);
  result.map.weights() = learn_column_weights(executor, result, given, options.seed);
  if (std::ranges::min(result.map.weights()) < 1) {
    result.points = {};
    result.points = result.map.points(executor, rows);
  }
  return result;
}

}  // namespace detail

/// Makes N x d embeddings ready for predictors: it scales their columns, finds the rows' copies and
/// near copies, and weighs the columns by how much they say of the labels. It throws
/// `InvalidArgument` if there is no row, or a value is not finite.
///
/// @code
/// const candor::LabelShares given{{labels, K}};
/// const candor::PreparedPoints prepared = candor::prepare_points(candor::par, embeddings, given);
/// @endcode
template <Executor E, MatrixLike Embeddings, class Search = AutoIndex>
PreparedPoints prepare_points(const E& executor, const Embeddings& embeddings,
                              const LabelShares& given, const PointOptions& options = {},
                              Search&& index = {}) {
  return detail::points_of(executor, detail::input_matrix(embeddings), given, options, index);
}

}  // namespace candor
