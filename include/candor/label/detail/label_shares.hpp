#pragma once

#include <algorithm>
#include <concepts>
#include <numeric>
#include <utility>
#include <vector>

#include "candor/core/weighted_sets.hpp"

namespace candor::detail {

/// Labels, candidate sets or a crowd's votes.
template <class G>
concept GivenLabels = std::same_as<G, CandidateSets> || std::same_as<G, WeightedSets>;

/// Given labels of any kind, as shares that sum to 1 in each row.
class LabelShares : public WeightedSets {
 public:
  explicit LabelShares(const CandidateSets& sets)
      : LabelShares{WeightedSets{
            sets, std::vector<double>(static_cast<std::size_t>(sets.offset(sets.samples())), 1)}} {}

  explicit LabelShares(const WeightedSets& votes)
      : WeightedSets{votes.support(), shares_of(votes)} {
    for (Index i = 0; i < samples(); ++i) {
      const auto row = (*this)[i];
      if (std::ssize(row) < classes() || std::ranges::min(row) < std::ranges::max(row)) {
        labelled_.push_back(i);
        sharpness_ += std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
      }
    }
    sharpness_ /= std::max(static_cast<double>(labelled_.size()), 1.0);
  }

  /// The rows that do not give every class the same share, in rising order.
  [[nodiscard]] const std::vector<Index>& labelled() const { return labelled_; }

  /// The labelled rows' mean sum of squared shares: 1 for plain labels, and 1/n for sets of n.
  [[nodiscard]] double sharpness() const { return sharpness_; }

  /// Calls `visit(label, share)` for the labels of a row.
  template <class Visit>
  void each(Index sample, Visit visit) const {
    const double* share = (*this)[sample].data();
    for (const Index label : support()[sample]) visit(label, *share++);
  }

 private:
  static std::vector<double> shares_of(const WeightedSets& votes) {
    std::vector<double> shares;
    for (Index i = 0; i < votes.samples(); ++i) {
      const double total = std::accumulate(votes[i].begin(), votes[i].end(), 0.0);
      if (total == 0) fail("WeightedSets", "sample ", i, " has no vote");
      for (const double count : votes[i]) shares.push_back(count / total);
    }
    return shares;
  }

  std::vector<Index> labelled_;
  double sharpness_ = 0;
};

}  // namespace candor::detail
