#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <numeric>
#include <vector>

#include "candor/core/matrix.hpp"
#include "candor/core/weighted_sets.hpp"

namespace candor {
namespace detail {

/// Labels, candidate sets or a crowd's votes.
template <class G>
concept GivenLabels = std::derived_from<G, CandidateSets> || std::derived_from<G, WeightedSets>;

}  // namespace detail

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
      is_labelled_.push_back(std::ssize(row) < classes() ||
                             std::ranges::min(row) < std::ranges::max(row));
      if (is_labelled_.back()) labelled_.push_back(i);
    }
  }

  /// The rows whose labels say anything, in rising order. A row that gives every class the same
  /// share is unlabelled.
  [[nodiscard]] const std::vector<Index>& labelled() const { return labelled_; }
  [[nodiscard]] bool is_labelled(Index sample) const {
    return is_labelled_[static_cast<std::size_t>(sample)];
  }

  /// A copy in which the rows for which `hidden(row)` holds do not count as labelled.
  template <class Hidden>
  [[nodiscard]] LabelShares without(Hidden hidden) const {
    LabelShares rest = *this;
    for (const Index i : labelled_) rest.is_labelled_[static_cast<std::size_t>(i)] = !hidden(i);
    std::erase_if(rest.labelled_, hidden);
    return rest;
  }

  /// Calls `visit(label, share)` for the labels of a row.
  template <class Visit>
  void each(Index sample, Visit visit) const {
    const double* share = (*this)[sample].data();
    for (const Index label : support()[sample]) visit(label, *share++);
  }

  /// Each class's share of the labelled rows' labels. None is 0.
  [[nodiscard]] std::vector<double> class_shares() const {
    constexpr double unseen = 0.01;
    const double total =
        static_cast<double>(labelled_.size()) + unseen * static_cast<double>(classes());
    std::vector<double> shares(static_cast<std::size_t>(classes()), unseen / total);
    for (const Index i : labelled_) {
      each(i, [&](Index k, double share) { VectorView{shares}[k] += share / total; });
    }
    return shares;
  }

  /// The N x K table of the shares, in which an unlabelled row has the `class_shares`.
  [[nodiscard]] Matrix<float> targets() const {
    Matrix<float> table(samples(), classes());
    const std::vector<double> shares = class_shares();
    for (Index i = 0; i < samples(); ++i) std::ranges::copy(shares, &table(i, 0));
    for (const Index i : labelled_) {
      std::fill_n(&table(i, 0), classes(), 0.0F);
      each(i, [&](Index k, double share) { table(i, k) = static_cast<float>(share); });
    }
    return table;
  }

 private:
  static std::vector<double> shares_of(const WeightedSets& votes) {
    std::vector<double> shares;
    for (Index i = 0; i < votes.samples(); ++i) {
      const double total = std::accumulate(votes[i].begin(), votes[i].end(), 0.0);
      if (total == 0) detail::fail("WeightedSets", "sample ", i, " has no vote");
      for (const double count : votes[i]) shares.push_back(count / total);
    }
    return shares;
  }

  std::vector<Index> labelled_;
  std::vector<bool> is_labelled_;
};

}  // namespace candor
