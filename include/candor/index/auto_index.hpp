#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "candor/core/random.hpp"
#include "candor/index/approximate_index.hpp"
#include "candor/index/exact_index.hpp"

namespace candor {

/// For `AutoIndex`.
struct AutoIndexOptions {
  /// As in `ApproximateIndexOptions`, but a recall at or near 1 makes every search exact.
  Metric metric = ApproximateIndexOptions{}.metric;
  double recall = ApproximateIndexOptions{}.recall;
  std::uint64_t seed = 0;
  /// At least 0: up to this many rows, the search is exact.
  Index max_exact_rows = 30'000;
  /// Unless it is 0, an approximate search stops after about this many comparisons a row, and its
  /// graph is kept whatever the recall. Its time is then in proportion to the number of rows, even
  /// on data without structure.
  Index max_pairs_per_row = 0;
  /// Is told the progress of an approximate search.
  OnProgress on_progress{};
};

namespace detail {

/// Compares the costs of the two searches for a graph. It counts their work and reads no clock, so
/// the same rows always get the same search. Its unit is a step of the exact search's inner loop.
template <class E, class View>
class SearchCosts {
 public:
  SearchCosts(const E& executor, View features, Index k, const AutoIndexOptions& options)
      : executor_{&executor}, features_{features}, k_{k}, options_{&options} {}

  /// Whether the approximate search takes less for so many pairs than the whole exact one does.
  bool favour(double pairs) {
    // Most of a pair's time goes into fetching rows and keeping lists.
    const double cost = pairs * (52 + 1.5 * all_words() * word_cost);
    // Sampling takes time too, so it waits for a case in which it matters.
    if (cost < 1.2 * exact(std::min(all_words(), 8.0))) return true;
    if (cost > exact(1.2 * all_words())) return false;
    if (!words_) {
      words_ = E::ExactSearch::words_per_pair(*executor_, features_, options_->metric, k_,
                                              random_for(Stream::search_costs, options_->seed, 0));
    }
    return cost < exact(*words_);
  }

 private:
  static constexpr double word_cost = E::ExactSearch::word_cost;

  /// A word has two columns.
  [[nodiscard]] double all_words() const {
    return static_cast<double>(8 * divide_up(features_.columns(), 16));
  }

  [[nodiscard]] double exact(double words) const {
    const double for_a_row = 1200 * static_cast<double>(k_) + 60 * all_words();
    return pairs_among(features_.rows()) * (6 + words) * word_cost +
           static_cast<double>(features_.rows()) * for_a_row;
  }

  const E* executor_;
  View features_;
  Index k_;
  const AutoIndexOptions* options_;
  std::optional<double> words_;
};

}  // namespace detail

/// The default `FeatureIndex`, which chooses between `ExactIndex` and `ApproximateIndex`. For few
/// rows it is exact. For many it begins the approximate search, and changes to the exact one if it
/// expects that to be faster or the recall is not reached. On a device and across MPI ranks it is
/// always exact.
/// @code
/// candor::NeighbourGraph graph;
/// const auto report = candor::AutoIndex{}.build_graph(candor::par, features, 15, graph);
/// const bool exact = report.kind == candor::SearchKind::exact;
/// @endcode
class AutoIndex {
 public:
  /// On an `Mpi` executor it searches the rows of all ranks.
  static constexpr bool spans_ranks = true;

  AutoIndex() = default;
  explicit AutoIndex(AutoIndexOptions options) : options_{std::move(options)} {
    detail::checked("AutoIndex", "recall", options_.recall, detail::positive_fraction);
    detail::checked("AutoIndex", "max_exact_rows", options_.max_exact_rows, detail::non_negative);
    detail::checked("AutoIndex", "max_pairs_per_row", options_.max_pairs_per_row,
                    detail::non_negative);
  }

  [[nodiscard]] const AutoIndexOptions& options() const { return options_; }

  /// Finds the `k` nearest other rows of each row of `features` (N x d), and resizes `graph` to
  /// hold them. It starts from `graph` if that is an earlier graph of as many rows. The report says
  /// which search was used.
  template <Executor E, MatrixLike Features>
  SearchReport build_graph(const E& executor, const Features& features, Index k,
                           BasicNeighbourGraph<typename E::Space>& graph) const {
    const auto view = detail::input_matrix(features);
    if constexpr (detail::OnHost<E> && !E::spans_ranks) {
      detail::check_search<E>("build_graph", "features", view, k);
      if (suits_descent(view.rows())) {
        detail::SearchCosts costs{executor, view, k, options_};
        detail::DescentGoal goal = goal_for(view.rows());
        bool worthwhile = true;
        goal.is_worth = [&](double pairs) { return worthwhile = costs.favour(pairs); };
        const SearchReport report = detail::approximate_graph(executor, view, k, goal, graph);
        if (worthwhile && (report.reaches(options_.recall) || options_.max_pairs_per_row > 0))
          return report;
      }
    }
    return exact().build_graph(executor, view, k, graph);
  }

  /// The same as `ExactIndex::prepare`: queries are always exact.
  template <Executor E, MatrixLike Features>
  [[nodiscard]] auto prepare(const E& executor, const Features& features) const {
    return exact().prepare(executor, features);
  }

 private:
  /// Judging a recall near 1 would by itself take as long as the exact search.
  [[nodiscard]] bool suits_descent(Index rows) const {
    return rows > options_.max_exact_rows &&
           16 * detail::rows_to_show(options_.recall) < static_cast<double>(rows);
  }

  [[nodiscard]] detail::DescentGoal goal_for(Index rows) const {
    // The exact search spends about so many times less on a pair.
    constexpr double advantage = 8;
    constexpr Index max_degree = 64;
    const double max_pairs =
        options_.max_pairs_per_row > 0
            ? static_cast<double>(rows) * static_cast<double>(options_.max_pairs_per_row)
            : detail::pairs_among(rows) / advantage;
    return {options_.metric, options_.recall, options_.seed,
            max_pairs,       max_degree,      options_.on_progress};
  }

  [[nodiscard]] ExactIndex exact() const { return ExactIndex{{options_.metric}}; }

  AutoIndexOptions options_;
};

}  // namespace candor
