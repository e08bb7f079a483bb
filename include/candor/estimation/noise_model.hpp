#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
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
  void fit(const E& executor, const LabelShares& given, MatrixView<const float> memberships) {
    constexpr int most_steps = 20;
    constexpr Index classes_per_task = 16;
    const Index classes = transition_.rows();
    check(given, memberships);
    const bool has_sets =
        std::ranges::any_of(given.labelled(), [&](Index i) { return given[i].size() > 1; });
    double rate = -1;
    for (int step = 0; step < (has_sets ? most_steps : 1); ++step) {
      Matrix<double> counts(classes, classes);
      executor.for_each(
          detail::divide_up(classes, classes_per_task),
          [&](Index n) {
            const Index first = n * classes_per_task;
            count(given, memberships, first, std::min(first + classes_per_task, classes), counts);
          },
          classes_per_task * given.samples());
      const double before = std::exchange(rate, detail::shrink_to_transition(counts));
      transition_ = std::move(counts);
      if (std::abs(rate - before) < 1e-3) break;
    }
  }

  template <Executor E>
  void likelihoods(const E& executor, const LabelShares& given, MatrixView<float> output) const {
    check(given, output);
    const Matrix<float> by_label{transition_.view().transposed()};
    executor.for_each(
        output.rows(), [&](Index i) { write_likelihood(given, by_label, i, output.row(i)); },
        2 * output.columns());
  }

 private:
  static constexpr std::string_view where = "TransitionNoise";

  void check(const LabelShares& given, MatrixView<const float> table) const {
    if (given.classes() != transition_.rows()) {
      detail::fail(where, "it has ", transition_.rows(), " classes, and the labels ",
                   given.classes());
    }
    detail::check_shape(where, "the table", table, {given.samples(), given.classes()});
  }

  CANDOR_NOINLINE void count(const LabelShares& given, MatrixView<const float> memberships,
                             Index first, Index end, Matrix<double>& counts) const {
    for (const Index i : given.labelled()) {
      for (Index j = first; j < end; ++j) {
        if (memberships(i, j) < 1e-6F) continue;
        double total = 1e-300;
        given.each(i, [&](Index k, double share) { total += share * transition_(j, k); });
        const double weight = memberships(i, j) / total;
        given.each(
            i, [&](Index k, double share) { counts(j, k) += weight * share * transition_(j, k); });
      }
    }
  }

  CANDOR_NOINLINE static void write_likelihood(const LabelShares& given,
                                               const Matrix<float>& by_label, Index sample,
                                               VectorView<float> output) {
    const bool labelled = given.is_labelled(sample);
    for (Index j = 0; j < output.size(); ++j) output[j] = labelled ? 0 : 1;
    if (!labelled) return;
    given.each(sample, [&](Index k, double share) {
      for (Index j = 0; j < output.size(); ++j)
        output[j] += static_cast<float>(share) * by_label(k, j);
    });
  }

  Matrix<double> transition_;
};

}  // namespace candor
