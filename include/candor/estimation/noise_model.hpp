#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/estimation/detail/tables.hpp"
#include "candor/estimation/label_shares.hpp"

namespace candor {

/// How the given labels come from the true classes. Both tables are N x K.
///
/// `fit` learns from the labelled rows, each of which belongs to a class with the weight in
/// `memberships`. `likelihoods` writes the chance of each row's labels if it were of each class,
/// and 1 for an unlabelled row. Before the first fit, a model assumes a little noise.
template <class M, class E>
concept NoiseModel = Executor<E> && std::copyable<M> &&
                     requires(M& model, const E& executor, const LabelShares& given,
                              MatrixView<const float> memberships, MatrixView<float> output) {
                       model.fit(executor, given, memberships);
                       std::as_const(model).likelihoods(executor, given, output);
                     };

namespace detail {

/// Noise that is the same for every class and every wrong label.
struct UniformNoise {
  double rate;
  Index classes;

  double operator()(Index j, Index k) const {
    if (classes == 1) return 1;
    return j == k ? 1 - rate : rate / static_cast<double>(classes - 1);
  }
};

/// Turns counts of (true class, label) into a transition matrix, and returns the share of wrong
/// labels. Each row gets pseudo-counts of uniform noise: the more, the better chance explains the
/// counts' departure from that. So a rare class borrows from the others, and a large one does not.
CANDOR_NOINLINE inline double shrink_to_transition(MatrixView<double> counts) {
  const Index classes = counts.rows();
  std::vector<double> sizes(static_cast<std::size_t>(classes));
  const VectorView size{sizes};
  double right = 0;
  double all = 0;
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes; ++k) size[j] += counts(j, k);
    right += counts(j, j);
    all += size[j];
  }
  const UniformNoise uniform{(std::max(all - right, 0.0) + 0.01) / (all + 1), classes};
  double chi_squared = 0;
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes; ++k) {
      const double expected = size[j] * uniform(j, k);
      chi_squared += (counts(j, k) - expected) * (counts(j, k) - expected) / (expected + 0.5);
    }
  }
  const auto freedom = static_cast<double>(std::max<Index>(classes * (classes - 1) - 1, 1));
  const double excess = std::max(chi_squared / freedom - 1, 1e-3);
  const double pseudo_count = std::max(all / static_cast<double>(classes) / excess, 1.0);
  for (Index j = 0; j < classes; ++j) {
    for (Index k = 0; k < classes; ++k) {
      counts(j, k) = (counts(j, k) + pseudo_count * uniform(j, k)) / (size[j] + pseudo_count);
    }
  }
  return uniform.rate;
}

/// The memberships, each over the chance of its row's labels for its class.
template <class E>
Table<E> over_likelihoods(const E& executor, const SharesOn<E>& given, TableView<E> memberships,
                          const Matrix<double>& transition) {
  const auto& placed = in_space<SpaceOf<E>>(executor, transition);
  const auto chances = placed.view();
  const SetsView shares = given.view();
  Table<E> memory = zeros<float>(executor, given.samples(), given.classes());
  const auto result = memory.view();
  executor.for_each_team(
      given.samples(), 4 * given.classes(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
        team.each(result.columns(), [&](Index j) {
          if (memberships(i, j) < 1e-6F) return;
          double total = 1e-30;
          shares.each(i, [&](Index k, double share) { total += share * chances(j, k); });
          result(i, j) = static_cast<float>(memberships(i, j) / total);
        });
      });
  return memory;
}

/// The counts of (true class, label). A set is shared out among its labels as `transition` explains
/// them.
template <class E>
Matrix<double> expected_counts(const E& executor, const SharesOn<E>& given,
                               TableView<E> memberships, const Matrix<double>& transition) {
  const bool has_sets = given.has_sets();
  const Table<E> shared =
      has_sets ? over_likelihoods(executor, given, memberships, transition) : Table<E>{};
  const TableView<E> weights = has_sets ? shared.view() : memberships;
  Matrix<double> counts = given.sum_by_label(
      executor, [=] CANDOR_KERNEL(LabelEntry entry, typename E::Team team, double* sums) {
        each_entry(
            local(weights.row(entry.row)),
            [&](Index j, float weight) { sums[j] += entry.share * weight; }, team);
      });
  for (Index j = 0; has_sets && j < counts.rows(); ++j) {
    for (Index k = 0; k < counts.columns(); ++k) counts(j, k) *= transition(j, k);
  }
  return counts;
}

}  // namespace detail

/// The `NoiseModel` with one matrix, T(j, k) = P(label k | true class j). A row's labels count as
/// one noisy label among distractors: with shares s, their chance is the sum of s_k T(j, k).
class TransitionNoise {
 public:
  /// Uniform noise at this rate, in [0, 1).
  explicit TransitionNoise(Index classes, double rate = 0.1)
      : transition_(detail::checked_classes(where, classes), classes) {
    const detail::UniformNoise uniform{detail::checked(where, "rate", rate, {'[', 0, 1, ')'}),
                                       classes};
    for (Index j = 0; j < classes; ++j) {
      for (Index k = 0; k < classes; ++k) transition_(j, k) = uniform(j, k);
    }
  }

  /// A K x K matrix whose rows sum to 1.
  explicit TransitionNoise(Matrix<double> transition) : transition_{std::move(transition)} {
    const MatrixView<const double> view = transition_;
    detail::check_shape(where, "transition", view, {view.rows(), view.rows()});
    detail::check_values(where, "transition", view, detail::rounded_probability);
  }

  [[nodiscard]] const Matrix<double>& transition() const { return transition_; }

  /// Which label of a set is the noisy one, EM finds out.
  template <Executor E>
  void fit(const E& executor, const detail::SharesOn<E>& given, detail::TableView<E> memberships) {
    constexpr int most_steps = 20;
    check(given, memberships);
    double rate = -1;
    for (int step = 0; step < (given.has_sets() ? most_steps : 1); ++step) {
      Matrix<double> counts = detail::expected_counts(executor, given, memberships, transition_);
      const double before = std::exchange(rate, detail::shrink_to_transition(counts));
      transition_ = std::move(counts);
      if (std::abs(rate - before) < 1e-3) break;
    }
  }

  template <Executor E>
  void likelihoods(const E& executor, const detail::SharesOn<E>& given,
                   MatrixView<float, typename E::Space> output) const {
    check(given, output);
    const auto memory = detail::in_space<typename E::Space>(
        executor, Matrix<float>{transition_.view().transposed()});
    const auto by_label = memory.view();
    const detail::SetsView shares = given.view();
    const std::uint8_t* labelled = given.labelled_flags();
    executor.for_each_team(
        output.rows(), 2 * output.columns(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
          const auto row = output.row(i);
          team.each(row.size(),
                    [&, start = labelled[i] != 0 ? 0.0F : 1.0F](Index j) { row[j] = start; });
          if (labelled[i] == 0) return;
          shares.each(i, [&](Index k, double share) {
            const float* chances = &by_label(k, 0);
            team.each(row.size(),
                      [&](Index j) { row[j] += static_cast<float>(share) * chances[j]; });
          });
        });
  }

 private:
  static constexpr std::string_view where = "TransitionNoise";

  void check(const auto& given, auto table) const {
    if (given.classes() != transition_.rows()) {
      detail::fail(where, "it has ", transition_.rows(), " classes, and the labels ",
                   given.classes());
    }
    detail::check_shape(where, "the table", table, {given.samples(), given.classes()});
  }

  Matrix<double> transition_;
};

}  // namespace candor
