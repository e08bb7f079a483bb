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

/// Candidate sets with a non-negative number for each candidate, such as votes or posteriors: an
/// N x K table that is mostly 0. It takes 8 bytes per sample and 12 per entry.
template <class Space>
class BasicWeightedSets {
 public:
  /// `weights` has a number for each candidate of each sample, in their order.
  BasicWeightedSets(CandidateSets support, std::vector<double> weights)
      : support_{std::move(support)}, weights_{std::move(weights)} {
    const auto entries = detail::input_vector(weights_);
    detail::check_size("WeightedSets", "weights", entries, support_.offset(samples()));
    detail::check_values("WeightedSets", "weights", entries, detail::non_negative);
  }

  /// The entries of a dense table that are not 0.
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

  double operator()(Index sample, Index label) const { return host_view().weight(sample, label); }

  /// The class with a sample's largest entry; of equals, the lowest.
  [[nodiscard]] Index top(Index sample) const { return view().members[host_view().top(sample)]; }

  /// The table with its zeros.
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
