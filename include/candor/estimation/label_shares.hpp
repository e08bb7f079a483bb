#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/core/weighted_sets.hpp"
#include "candor/estimation/detail/shortlists.hpp"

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

/// The labelled rows' shares, label by label.
struct EntriesByLabel {
  VectorView<const LabelEntry> entries;
  const Index* starts;
  Index classes;

  [[nodiscard]] constexpr VectorView<const LabelEntry> of(Index label) const {
    return entries.slice(starts[label], starts[label + 1] - starts[label]);
  }

  [[nodiscard]] constexpr Index label_of(Index entry) const {
    return partition_point(classes, [&](Index k) { return starts[k + 1] <= entry; });
  }
};

}  // namespace detail

/// Given labels of any kind, as shares that sum to 1 in each row: 1 for a plain label, 1/n for each
/// of n candidates, or each class's share of the votes. Noise models read the labels in this form.
///
/// @code
/// const candor::LabelShares given{{labels, K}};
/// for (const candor::Index i : given.labelled()) {
///   given.each(i, [](candor::Index k, double share) { std::printf("%td %g\n", k, share); });
/// }
/// @endcode
template <class Space>
class BasicLabelShares : public BasicWeightedSets<Space> {
 public:
  explicit BasicLabelShares(const CandidateSets& sets)
      : BasicLabelShares{sets, shares_of(sets, [](Index /*entry*/) { return 1.0; })} {}

  explicit BasicLabelShares(const WeightedSets& votes)
      : BasicLabelShares{votes.support(),
                         shares_of(votes.support(), [weights = votes.view().weights](Index entry) {
                           return weights[entry];
                         })} {}

  /// The rows whose labels say anything, in rising order. A row that gives every class the same
  /// share is unlabelled.
  [[nodiscard]] const VectorIn<Space, Index>& labelled() const { return labelled_; }
  [[nodiscard]] bool is_labelled(Index sample) const {
    return is_labelled_[static_cast<std::size_t>(sample)] != 0;
  }

  /// @cond
  /// A copy in which the rows for which `hidden(row)` holds do not count as labelled.
  template <class Hidden>
  [[nodiscard]] BasicLabelShares without(Hidden hidden) const {
    BasicLabelShares rest = *this;
    std::erase_if(rest.labelled_, hidden);
    rest.index_labelled();
    return rest;
  }
  /// @endcond

  /// Calls `visit(label, share)` for the labels of a row.
  template <class Visit>
  void each(Index sample, Visit visit) const {
    this->host_view().each(sample, [&](Index label, double share) { visit(label, share); });
  }

  /// Each class's share of the labelled rows' labels. None is 0.
  [[nodiscard]] const std::vector<double>& class_shares() const { return class_shares_; }

  /// The N x K table of the shares, in which an unlabelled row has the `class_shares`.
  [[nodiscard]] Matrix<float> targets() const { return targets_at({}); }

  /// @cond
  BasicLabelShares() = default;

  [[nodiscard]] const std::uint8_t* labelled_flags() const { return is_labelled_.data(); }
  [[nodiscard]] bool has_sets() const { return std::ssize(by_label_) > std::ssize(labelled_); }
  /// The labelled rows' mean sum of squared shares: 1 for plain labels, and 1/n for sets of n.
  [[nodiscard]] double sharpness() const { return sharpness_; }

  /// The most labels that a labelled row has.
  [[nodiscard]] Index largest_set() const { return largest_set_; }

  [[nodiscard]] detail::EntriesByLabel by_label() const {
    return {detail::local(by_label_), label_starts_.data(), this->classes()};
  }

  /// The `targets` in these columns.
  [[nodiscard]] Matrix<float> targets_at(detail::Columns at) const {
    Matrix<float> table(this->samples(), at.listed() ? at.lists.columns() + 1 : this->classes());
    for (Index i = 0; i < table.rows(); ++i) {
      if (is_labelled(i)) {
        each(i, [&](Index k, double share) {
          table(i, at.column_of(i, k)) = static_cast<float>(share);
        });
        continue;
      }
      double rest = 1;
      for (Index j = 0; j < at.named(table); ++j) {
        const double share = VectorView{class_shares_}[at.class_at(i, j)];
        table(i, j) = static_cast<float>(share);
        rest -= share;
      }
      if (at.listed()) table(i, at.named(table)) = static_cast<float>(std::max(rest, 0.0));
    }
    return table;
  }

  /// The labels of some rows alone, without shortlists.
  [[nodiscard]] BasicLabelShares of_rows(std::span<const Index> rows) const {
    std::vector<Index> offsets{0};
    std::vector<std::int32_t> members;
    std::vector<double> shares;
    for (const Index i : rows) {
      each(i, [&](Index k, double share) {
        members.push_back(static_cast<std::int32_t>(k));
        shares.push_back(share);
      });
      offsets.push_back(std::ssize(members));
    }
    return {{this->classes(), std::move(offsets), std::move(members)}, std::move(shares)};
  }

  [[nodiscard]] detail::Shortlists<Space>& shortlists() { return shortlists_; }
  [[nodiscard]] const detail::Shortlists<Space>& shortlists() const { return shortlists_; }

  /// Those of the shortlists, if there are any.
  [[nodiscard]] detail::Columns columns() const {
    return {detail::local(shortlists_.classes),
            shortlists_.shares.empty() ? class_shares_ : shortlists_.shares,
            shortlists_.classes.columns() - largest_set_ - 1, shortlists_.rest_shape};
  }

  /// Those of a table, which may be dense although there are shortlists.
  [[nodiscard]] detail::Columns columns(const auto& table) const {
    return table.columns() == this->classes() ? detail::Columns{} : columns();
  }

  /// How many columns the table should have.
  [[nodiscard]] Index width_of(const auto& table) const {
    return columns(table).listed() ? shortlists_.classes.columns() + 1 : this->classes();
  }

  [[nodiscard]] detail::RivalPlaces rival_places() const {
    return {this->view(), shortlists_.starts.data(), detail::local(shortlists_.places)};
  }

  static auto state(auto& self) {
    return std::tuple{
        BasicWeightedSets<Space>::state(self),
        std::tie(self.labelled_, self.is_labelled_, self.label_starts_, self.by_label_,
                 self.class_shares_, self.sharpness_, self.largest_set_, self.shortlists_)};
  }
  /// @endcond

 private:
  BasicLabelShares(CandidateSets sets, std::vector<double> shares)
      : BasicWeightedSets<Space>{std::move(sets), std::move(shares)} {
    detail::resize(labelled_, this->samples());
    labelled_.clear();
    for (Index i = 0; i < this->samples(); ++i) {
      const auto row = (*this)[i];
      if (std::ssize(row) < this->classes() || std::ranges::min(row) < std::ranges::max(row))
        labelled_.push_back(i);
    }
    index_labelled();
  }

  static std::vector<double> shares_of(const CandidateSets& sets, auto votes_at) {
    std::vector<double> shares;
    detail::resize(shares, sets.entries());
    for (Index i = 0; i < sets.samples(); ++i) {
      const Index end = sets.offset(i + 1);
      double total = 0;
      for (Index n = sets.offset(i); n < end; ++n) total += votes_at(n);
      if (total == 0) detail::fail("WeightedSets", "sample ", i, " has no vote");
      for (Index n = sets.offset(i); n < end; ++n) VectorView{shares}[n] = votes_at(n) / total;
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
    largest_set_ = 0;
    for (const Index i : labelled_) {
      largest_set_ = std::max(largest_set_, std::ssize((*this)[i]));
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
  VectorIn<Space, Index> label_starts_;
  VectorIn<Space, detail::LabelEntry> by_label_;
  std::vector<double> class_shares_;
  double sharpness_ = 0;
  Index largest_set_ = 0;
  detail::Shortlists<Space> shortlists_;
};

/// Label shares on the host.
using LabelShares = BasicLabelShares<Host>;

namespace detail {

template <class E>
using SharesOn = BasicLabelShares<SpaceOf<E>>;

/// The chance that a row's class is not among its leading labels.
inline double chance_wrong(const LabelShares& given, MatrixView<const float> posterior, Index row) {
  double chance = 1;
  if (!given.is_labelled(row)) return 0;
  const Columns columns = given.columns(posterior);
  LeadingLabels{given.view(), row}.each(
      [&](Index j) { chance -= posterior(row, columns.column_of(row, j)); });
  return std::max(chance, 0.0);
}

}  // namespace detail
}  // namespace candor
