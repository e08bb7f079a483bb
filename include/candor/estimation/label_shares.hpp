#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/core/reductions.hpp"
#include "candor/core/weighted_sets.hpp"

namespace candor {
namespace detail {

/// Labels, candidate sets or a crowd's votes.
template <class G>
concept GivenLabels = std::derived_from<G, CandidateSets> || std::derived_from<G, WeightedSets>;

/// The labels of a row that have the largest share: all of a set, or a crowd's majority.
struct LeadingLabels {
  SetsView given;
  Index sample;
  double most = given.weights[given.top(sample)];

  [[nodiscard]] constexpr bool contains(Index label) const {
    return given.weight(sample, label) == most;
  }

  template <class Visit>
  CANDOR_HOST_DEVICE void each(Visit visit) const {
    given.each(sample, [&](Index label, double share) {
      if (share == most) visit(label);
    });
  }

  template <class Holds>
  [[nodiscard]] CANDOR_HOST_DEVICE bool any(Holds holds) const {
    bool found = false;
    each([&](Index label) { found = found || holds(label); });
    return found;
  }
};

/// A labelled row's share of one label.
struct LabelEntry {
  Index row;
  double share;
};

}  // namespace detail

/// Given labels of any kind, as shares that sum to 1 in each row.
template <class Space>
class BasicLabelShares : public BasicWeightedSets<Space> {
 public:
  explicit BasicLabelShares(const CandidateSets& sets)
      : BasicLabelShares{
            WeightedSets{sets, std::vector<double>(static_cast<std::size_t>(sets.entries()), 1)}} {}

  explicit BasicLabelShares(const WeightedSets& votes)
      : BasicWeightedSets<Space>{votes.support(), shares_of(votes)} {
    for (Index i = 0; i < votes.samples(); ++i) {
      const auto row = (*this)[i];
      if (std::ssize(row) < votes.classes() || std::ranges::min(row) < std::ranges::max(row))
        labelled_.push_back(i);
    }
    index_labelled();
  }

  /// The rows whose labels say anything, in rising order. A row that gives every class the same
  /// share is unlabelled.
  [[nodiscard]] const VectorIn<Space, Index>& labelled() const { return labelled_; }
  [[nodiscard]] bool is_labelled(Index sample) const {
    return is_labelled_[static_cast<std::size_t>(sample)] != 0;
  }

  /// A copy in which the rows for which `hidden(row)` holds do not count as labelled.
  template <class Hidden>
  [[nodiscard]] BasicLabelShares without(Hidden hidden) const {
    BasicLabelShares rest = *this;
    std::erase_if(rest.labelled_, hidden);
    rest.index_labelled();
    return rest;
  }

  /// Calls `visit(label, share)` for the labels of a row.
  template <class Visit>
  void each(Index sample, Visit visit) const {
    this->host_view().each(sample, [&](Index label, double share) { visit(label, share); });
  }

  /// Each class's share of the labelled rows' labels. None is 0.
  [[nodiscard]] const std::vector<double>& class_shares() const { return class_shares_; }

  /// The N x K table of the shares, in which an unlabelled row has the `class_shares`.
  [[nodiscard]] Matrix<float> targets() const {
    Matrix<float> table(this->samples(), this->classes());
    for (Index i = 0; i < table.rows(); ++i) {
      if (is_labelled(i)) {
        each(i, [&](Index k, double share) { table(i, k) = static_cast<float>(share); });
      } else {
        std::ranges::copy(class_shares_, &table(i, 0));
      }
    }
    return table;
  }

  /// @cond
  BasicLabelShares() = default;

  [[nodiscard]] const std::uint8_t* labelled_flags() const { return is_labelled_.data(); }
  [[nodiscard]] bool has_sets() const { return std::ssize(by_label_) > std::ssize(labelled_); }
  /// The labelled rows' mean sum of squared shares: 1 for plain labels, and 1/n for sets of n.
  [[nodiscard]] double sharpness() const { return sharpness_; }

  /// A column of K sums for each label, to which each labelled row that has it adds by
  /// `add(entry, team, sums)`.
  template <class E, class Add>
  [[nodiscard]] Matrix<double> sum_by_label(const E& executor, Add add) const {
    detail::GroupSums<E> sums{executor, this->classes(), this->classes(), std::ssize(by_label_)};
    const detail::LabelEntry* entries = by_label_.data();
    sums.add(label_starts_.data(),
             [=] CANDOR_KERNEL(Index n, typename E::Team team, double* totals) {
               add(entries[n], team, totals);
             });
    return Matrix<double>{std::move(sums).totals().view().transposed()};
  }

  static auto state(auto& self) {
    return std::tuple{BasicWeightedSets<Space>::state(self),
                      std::tie(self.labelled_, self.is_labelled_, self.label_starts_,
                               self.by_label_, self.class_shares_, self.sharpness_)};
  }
  /// @endcond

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

  /// Works out all that follows from `labelled_`.
  void index_labelled() {
    constexpr double unseen = 0.01;
    const auto classes = static_cast<std::size_t>(this->classes());
    const auto rows = static_cast<double>(labelled_.size());
    const double total = rows + unseen * static_cast<double>(classes);
    is_labelled_.assign(static_cast<std::size_t>(this->samples()), 0);
    class_shares_.assign(classes, unseen / total);
    label_starts_.assign(classes + 1, 0);
    double squares = 0;
    for (const Index i : labelled_) {
      VectorView{is_labelled_}[i] = 1;
      each(i, [&](Index k, double share) {
        VectorView{class_shares_}[k] += share / total;
        ++VectorView{label_starts_}[k + 1];
        squares += share * share;
      });
    }
    sharpness_ = squares / std::max(rows, 1.0);
    std::partial_sum(label_starts_.begin(), label_starts_.end(), label_starts_.begin());
    detail::resize(by_label_, label_starts_.back());
    std::vector<Index> next = label_starts_;
    for (const Index i : labelled_) {
      each(i, [&](Index k, double share) {
        VectorView{by_label_}[VectorView{next}[k]++] = {i, share};
      });
    }
  }

  VectorIn<Space, Index> labelled_;
  VectorIn<Space, std::uint8_t> is_labelled_;
  /// The labelled rows' shares, label by label.
  VectorIn<Space, Index> label_starts_;
  VectorIn<Space, detail::LabelEntry> by_label_;
  std::vector<double> class_shares_;
  double sharpness_ = 0;
};

/// Label shares on the host.
using LabelShares = BasicLabelShares<Host>;

namespace detail {

template <class E>
using SharesOn = BasicLabelShares<SpaceOf<E>>;

/// The chance that a row's class is not among its leading labels.
inline double chance_wrong(const LabelShares& given, MatrixView<const float> posterior, Index row) {
  double chance = 1;
  LeadingLabels{given.view(), row}.each([&](Index j) { chance -= posterior(row, j); });
  return std::max(chance, 0.0);
}

}  // namespace detail
}  // namespace candor
