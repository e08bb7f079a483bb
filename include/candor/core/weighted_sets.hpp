#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "candor/core/candidate_sets.hpp"
#include "candor/core/matrix.hpp"
#include "candor/core/value_checks.hpp"

namespace candor {

/// Candidate sets with a non-negative number for each candidate, such as votes or posteriors: an
/// N x K table that is mostly 0. It takes 8 bytes per sample and 12 per entry.
class WeightedSets {
 public:
  /// `weights` has a number for each candidate of each sample, in their order.
  WeightedSets(CandidateSets support, std::vector<double> weights)
      : support_{std::move(support)}, weights_{std::move(weights)} {
    const auto view = detail::input_vector(weights_);
    detail::check_size("WeightedSets", "weights", view, support_.offset(samples()));
    detail::check_values("WeightedSets", "weights", view, detail::non_negative);
  }

  /// The entries of a dense table that are not 0.
  template <MatrixLike S>
  explicit WeightedSets(const S& table) : support_{table} {
    const auto view = detail::input_matrix(table);
    for (Index i = 0; i < samples(); ++i) {
      for (const Index j : support_[i]) weights_.push_back(static_cast<double>(view(i, j)));
    }
  }

  [[nodiscard]] Index samples() const { return support_.samples(); }
  [[nodiscard]] Index classes() const { return support_.classes(); }

  /// The classes that have an entry.
  [[nodiscard]] const CandidateSets& support() const { return support_; }

  /// The entries of a sample in [0, samples()), in the order of `support()[sample]`.
  std::span<const double> operator[](Index sample) const {
    return {weights_.data() + support_.offset(sample), support_[sample].size()};
  }

  double operator()(Index sample, Index label) const {
    const auto set = support_[sample];
    const auto found = std::lower_bound(set.begin(), set.end(), label);
    return found != set.end() && *found == label ? (*this)[sample].begin()[found - set.begin()] : 0;
  }

  /// The class with a sample's largest entry; of equals, the lowest.
  [[nodiscard]] Index top(Index sample) const {
    const auto row = (*this)[sample];
    return support_[sample].begin()[std::max_element(row.begin(), row.end()) - row.begin()];
  }

  /// The table with its zeros.
  [[nodiscard]] Matrix<double> matrix() const {
    Matrix<double> result(samples(), classes());
    const double* weight = weights_.data();
    for (Index i = 0; i < samples(); ++i) {
      for (const Index j : support_[i]) result(i, j) = *weight++;
    }
    return result;
  }

  friend bool operator==(const WeightedSets&, const WeightedSets&) = default;

 private:
  CandidateSets support_;
  std::vector<double> weights_;
};

}  // namespace candor
