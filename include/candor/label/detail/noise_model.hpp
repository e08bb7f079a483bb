#pragma once

#include <algorithm>
#include <utility>

#include "candor/core/matrix.hpp"
#include "candor/label/detail/anchors.hpp"

namespace candor::detail {

/// How labels come from classes: a row of class j gets the labels S with a chance in proportion to
/// the sum of T(j, k) over k in S. For one label that is T itself, and for all labels a constant.
class NoiseModel {
 public:
  /// `given` must outlive it. No row's `prior` may rest on that row's own labels. `reach` is as
  /// in `find_anchors`.
  NoiseModel(MatrixView<const float> prior, const LabelShares& given, double reach = 0)
      : given_{&given},
        transition_{transition_from_anchors(prior, given, reach)},
        by_label_{transition_.view().transposed()} {}

  [[nodiscard]] const LabelShares& given() const { return *given_; }
  [[nodiscard]] const Matrix<double>& transition() const { return transition_; }

  /// This model, with the share of uniformly drawn labels added under which the labels are
  /// likeliest.
  [[nodiscard]] CANDOR_NOINLINE NoiseModel with_strays(const Matrix<float>& prior) const {
    const Index classes = transition_.rows();
    const double even = 1 / static_cast<double>(classes);
    std::vector<float> posterior(static_cast<std::size_t>(classes));
    std::vector<double> chances;
    for (const Index i : given_->labelled()) {
      chances.push_back(posterior_of(i, &prior(i, 0), posterior.data()));
    }
    // The log-likelihood is concave in the share, so its slope's sign leads to the greatest.
    double share = 0;
    for (int bit = 1; bit <= 14; ++bit) {
      const double tried = share + std::ldexp(1.0, -bit);
      double slope = 0;
      for (const double chance : chances) slope += (even - chance) / std::lerp(chance, even, tried);
      if (slope > 0) share = tried;
    }
    NoiseModel result = *this;
    for (Index j = 0; j < classes; ++j) {
      for (Index k = 0; k < classes; ++k) {
        result.transition_(j, k) = std::lerp(transition_(j, k), even, share);
      }
    }
    result.by_label_ = Matrix<float>{result.transition_.view().transposed()};
    return result;
  }

  /// Bayes' rule, for as many adjacent numbers as there are classes. Returns the labels' chance.
  CANDOR_NOINLINE float posterior_of(Index sample, const float* prior, float* posterior) const {
    const Index classes = by_label_.rows();
    const bool labelled = std::ranges::binary_search(given_->labelled(), sample);
    std::fill_n(posterior, classes, labelled ? 0.0F : 1.0F);
    if (labelled) {
      given_->each(sample, [&](Index k, double share) {
        const float* chances = &by_label_(k, 0);
        for (Index j = 0; j < classes; ++j) posterior[j] += static_cast<float>(share) * chances[j];
      });
    }
    float total = 0;
    for (Index j = 0; j < classes; ++j) total += posterior[j] *= prior[j];
    for (Index j = 0; j < classes; ++j) posterior[j] /= total;
    return total;
  }

  template <class E>
  void posterior(const E& executor, const Matrix<float>& prior, Matrix<float>& output) const {
    executor.for_each(
        prior.rows(), [&](Index i) { posterior_of(i, &prior(i, 0), &output(i, 0)); },
        4 * prior.columns());
  }

 private:
  const LabelShares* given_;
  Matrix<double> transition_;
  /// Its transpose, so that a label's column is contiguous.
  Matrix<float> by_label_;
};

}  // namespace candor::detail
