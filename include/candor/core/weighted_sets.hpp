#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/core/candidate_sets.hpp"
#include "candor/core/matrix.hpp"
#include "candor/core/value_checks.hpp"

namespace candor {

/// Candidate sets with a non-negative number for each candidate, such as counts of votes or
/// probabilities. It is a sparse N x K table in which every row has an entry. It takes 8 bytes per
/// sample and 12 per entry.
/// @code
/// const candor::WeightedSets counts{candor::Matrix<int>{{3, 0, 1}, {0, 2, 0}}};
/// const double for_class_two = counts(/*sample=*/0, /*label=*/2);  // 1
/// const candor::Index majority = counts.top(/*sample=*/1);         // 1
/// @endcode
template <class Space>
class BasicWeightedSets {
 public:
  /// `weights` has a number for each candidate of each sample, in their order. Throws
  /// `InvalidArgument` if their count is another, or if one is negative or not finite.
  BasicWeightedSets(CandidateSets support, std::vector<double> weights)
      : support_{std::move(support)}, weights_{std::move(weights)} {
    const auto entries = detail::input_vector(weights_);
    detail::check_size("WeightedSets", "weights", entries, support_.offset(samples()));
    detail::check_values("WeightedSets", "weights", entries, detail::non_negative);
  }

  /// Copies the entries of a dense N x K table that are not 0.
  template <MatrixLike S>
  explicit BasicWeightedSets(const S& table) : support_{table} {
    const auto entries = detail::input_matrix(table);
    for (Index i = 0; i < samples(); ++i) {
      for (const Index j : support_[i]) weights_.push_back(static_cast<double>(entries(i, j)));
    }
  }

  [[nodiscard]] Index samples() const { return support_.samples(); }
  [[nodiscard]] Index classes() const { return support_.classes(); }

  /// The classes that have an entry.
  [[nodiscard]] const BasicCandidateSets<Space>& support() const { return support_; }

  /// The entries of a sample in [0, samples()), in the order of `support()[sample]`.
  std::span<const double> operator[](Index sample) const {
    return {weights_.data() + support_.offset(sample), support_[sample].size()};
  }

  /// A sample's entry for the class `label`, or 0 if it has none.
  double operator()(Index sample, Index label) const { return host_view().weight(sample, label); }

  /// The class with a sample's largest entry. In a tie it is the lowest class.
  [[nodiscard]] Index top(Index sample) const { return view().members[host_view().top(sample)]; }

  /// A dense N x K copy.
  [[nodiscard]] Matrix<double> matrix() const {
    Matrix<double> result(samples(), classes());
    const double* weight = weights_.data();
    for (Index i = 0; i < samples(); ++i) {
      for (const Index j : support_[i]) result(i, j) = *weight++;
    }
    return result;
  }

  friend bool operator==(const BasicWeightedSets&, const BasicWeightedSets&) = default;

  /// @cond
  BasicWeightedSets() = default;
  BasicWeightedSets(Index classes, VectorIn<Space, Index> offsets,
                    VectorIn<Space, std::int32_t> members, VectorIn<Space, double> weights)
      : support_{classes, std::move(offsets), std::move(members)}, weights_{std::move(weights)} {}

  [[nodiscard]] detail::SetsView view() const {
    return {support_.view().offsets, support_.view().members, weights_.data()};
  }

  [[nodiscard]] detail::SetsView host_view() const {
    static_assert(std::is_same_v<Space, Host>, "candor: look at a device's sets with to_host");
    return view();
  }

  static auto state(auto& self) { return std::tie(self.support_, self.weights_); }
  /// @endcond

 private:
  BasicCandidateSets<Space> support_;
  VectorIn<Space, double> weights_;
};

/// Weighted sets on the host.
using WeightedSets = BasicWeightedSets<Host>;

}  // namespace candor
