#pragma once

#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/concepts.hpp"
#include "candor/estimation/detail/transition_steps.hpp"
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

/// The `NoiseModel` with one matrix, T(j, k) = P(label k | true class j). A row's labels count as
/// one noisy label among distractors: with shares s, their chance is the sum of s_k T(j, k).
///
/// With many classes the matrix is sparse: a few pairs have an entry of their own, and the others
/// share a background.
///
/// @code
/// const auto audit = candor::audit_labels(candor::par, cross_validated, {labels, K});
/// const candor::TransitionNoise& noise = audit.noise;
/// const double mislabelled = noise(3, 5);  // the chance that class 3 gets the label 5
/// @endcode
class TransitionNoise {
 public:
  /// Without classes.
  TransitionNoise() = default;

  /// Uniform noise at this rate, in [0, 1).
  explicit TransitionNoise(Index classes, double rate = 0.1)
      : sparse_{detail::checked_classes(where, classes),
                detail::checked(where, "rate", rate, {'[', 0, 1, ')'})} {}

  /// A K x K matrix whose rows sum to 1.
  explicit TransitionNoise(Matrix<double> transition) : dense_{std::move(transition)} {
    const MatrixView<const double> view = dense_;
    detail::check_shape(where, "transition", view, {view.rows(), view.rows()});
    detail::check_values(where, "transition", view, detail::rounded_probability);
  }

  [[nodiscard]] Index classes() const { return is_dense() ? dense_.rows() : sparse_.classes(); }

  /// The chance that a row of the class `truth` has this label. Both are in [0, classes()).
  double operator()(Index truth, Index label) const {
    return is_dense() ? dense_(truth, label) : sparse_(truth, label);
  }

  /// All K x K of them.
  [[nodiscard]] Matrix<double> transition() const { return is_dense() ? dense_ : sparse_.dense(); }

  /// Each class's commonest wrong label, or -1 if there is no other.
  [[nodiscard]] std::vector<Index> commonest_mistakes() const {
    std::vector<Index> labels(static_cast<std::size_t>(classes()), -1);
    const auto consider = [&](Index j, Index k) {
      Index& best = VectorView{labels}[j];
      if (k != j && (best < 0 || (*this)(j, k) > (*this)(j, best))) best = k;
    };
    sparse_.each_mistake(consider);
    for (Index j = 0; j < dense_.rows(); ++j) {
      for (Index k = 0; k < dense_.rows(); ++k) consider(j, k);
    }
    return labels;
  }

  /// Which label of a set is the noisy one, EM finds out.
  template <Executor E>
  void fit(const E& executor, const detail::SharesOn<E>& given, detail::TableView<E> memberships) {
    constexpr int most_steps = 20;
    const bool listed = checked_columns(given, memberships).listed();
    auto counts =
        listed ? detail::label_counts(executor, given, memberships) : detail::LabelCounts{};
    double rate = -1;
    for (int step = 0; step < (given.has_sets() ? most_steps : 1); ++step) {
      const double before =
          std::exchange(rate, listed ? fit_sparse(executor, given, memberships, counts)
                                     : fit_dense(executor, given, memberships));
      if (std::abs(rate - before) < 1e-3) break;
    }
  }

  template <Executor E>
  void likelihoods(const E& executor, const detail::SharesOn<E>& given,
                   MatrixView<float, typename E::Space> output) const {
    if (checked_columns(given, output).listed()) {
      detail::write_likelihoods(executor, given, sparse_, output);
    } else {
      detail::write_likelihoods(executor, given, transition(), output);
    }
  }

  /// @cond
  [[nodiscard]] bool is_dense() const { return dense_.rows() > 0; }
  [[nodiscard]] const Matrix<double>& dense() const { return dense_; }

  void save(CheckpointWriter& out) const {
    if (is_dense()) {
      out.write("transition", dense_);
    } else if (classes() > 0) {
      sparse_.save(out);
    }
  }

  /// It has no classes if none was saved.
  static TransitionNoise read(CheckpointReader& in, Index classes) {
    TransitionNoise noise;
    if (in.has("transition")) {
      noise.dense_ = detail::read_shaped<Matrix<double>>(
          in, "transition", {classes, classes}, detail::within(detail::rounded_probability));
    } else if (in.has("transition/right")) {
      noise.sparse_ = detail::SparseTransition::read(in, classes);
    }
    return noise;
  }
  /// @endcond

 private:
  static constexpr std::string_view where = "TransitionNoise";

  /// These two return the share of wrong labels.
  template <class E>
  double fit_dense(const E& executor, const detail::SharesOn<E>& given,
                   detail::TableView<E> memberships) {
    dense_ = detail::expected_counts(executor, given, memberships, transition());
    sparse_ = {};
    std::vector<double> uses = given.class_shares();
    for (double& use : uses) use *= static_cast<double>(given.labelled().size());
    return detail::shrink_to_transition(dense_, std::move(uses));
  }

  template <class E>
  double fit_sparse(const E& executor, const detail::SharesOn<E>& given,
                    detail::TableView<E> memberships, detail::LabelCounts& counts) {
    if (given.has_sets()) detail::share_out_sets(executor, given, memberships, sparse_, counts);
    sparse_ = detail::SparseTransition{counts};
    double rate = 1;
    for (Index j = 0; j < classes(); ++j)
      rate -= VectorView{given.class_shares()}[j] * sparse_(j, j);
    return rate;
  }

  [[nodiscard]] detail::Columns checked_columns(const auto& given, auto table) const {
    if (given.classes() != classes())
      detail::fail(where, "it has ", classes(), " classes, and the labels ", given.classes());
    const detail::Columns columns = is_dense() ? detail::Columns{} : given.columns(table);
    detail::check_shape(where, "the table", table,
                        {given.samples(), is_dense() ? classes() : given.width_of(table)});
    return columns;
  }

  /// One of these is empty.
  Matrix<double> dense_;
  detail::SparseTransition sparse_;
};

}  // namespace candor
