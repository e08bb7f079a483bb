#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/core/random.hpp"
#include "candor/estimation/label_shares.hpp"

// What is known of the labels: who gave them, and which of them a person has checked.
namespace candor {

/// One annotator's label for one sample. An annotator is any number, and may be a labelling rule.
struct Vote {
  Index sample;
  Index annotator;
  Index label;

  auto operator<=>(const Vote&) const = default;
};

/// A sample whose true class is known.
struct VerifiedRow {
  Index sample;
  Index label;

  auto operator<=>(const VerifiedRow&) const = default;
};

namespace detail {

/// `verified` is in rising order.
inline bool is_verified(std::span<const VerifiedRow> verified, Index row) {
  return std::ranges::binary_search(verified, row, {}, &VerifiedRow::sample);
}

/// `items` in order and without repeats, once their samples and labels are checked.
template <class Item>
std::vector<Item> distinct(std::string_view where, std::string_view name, std::vector<Item> items,
                           Index samples, Index classes) {
  for (Index n = 0; const Item& item : items) {
    if (item.sample < 0 || item.sample >= samples)
      fail(where, name, "[", n, "] is for sample ", item.sample, ", but there are ", samples);
    if (item.label < 0 || item.label >= classes)
      fail(where, name, "[", n, "] has the label ", item.label, ", but there are ", classes,
           " classes");
    ++n;
  }
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return items;
}

}  // namespace detail

/// The votes of a crowd or of labelling rules, on so many samples and classes. A sample may have
/// none, and a vote that is repeated counts once. A sample or a label that is out of range throws
/// `InvalidArgument`.
///
/// @code
/// // Annotators 7 and 8 disagree on sample 0.
/// const candor::Annotations crowd{{{0, 7, 1}, {0, 8, 2}, {2, 8, 1}}, samples, K};
/// @endcode
class Annotations {
 public:
  Annotations(std::vector<Vote> votes, Index samples, Index classes)
      : classes_{detail::checked_classes(where, classes)},
        votes_{detail::distinct(
            where, "votes", std::move(votes),
            detail::checked(where, "the number of samples", samples, detail::non_negative),
            classes)} {
    detail::resize(starts_, samples + 1);
    for (const Vote& vote : votes_) ++VectorView{starts_}[vote.sample + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  [[nodiscard]] Index samples() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Index classes() const { return classes_; }

  /// All votes, by sample and then by annotator.
  [[nodiscard]] const std::vector<Vote>& votes() const { return votes_; }
  /// @cond
  [[nodiscard]] Index start(Index sample) const { return VectorView{starts_}[sample]; }
  /// @endcond

  /// One sample's votes.
  std::span<const Vote> operator[](Index sample) const {
    return {votes_.data() + start(sample), votes_.data() + start(sample + 1)};
  }

  /// How many votes each class has. A sample without any has one for each class.
  [[nodiscard]] WeightedSets counts() const {
    CandidateSets sets{classes_};
    std::vector<double> counts;
    std::vector<Index> labels;
    for (Index i = 0; i < samples(); ++i) {
      labels.clear();
      for (const Vote& vote : (*this)[i]) labels.push_back(vote.label);
      for (Index j = 0; (*this)[i].empty() && j < classes_; ++j) labels.push_back(j);
      sets.push_back(labels);
      detail::resize(counts, sets.entries());
      for (const Index j : labels) ++VectorView{counts}[sets.view().find(i, j)];
    }
    return {std::move(sets), std::move(counts)};
  }

  /// Each sample's commonest label, or every class if it has no vote. The seed breaks ties.
  [[nodiscard]] CandidateSets majority(std::uint64_t seed = 0) const {
    const WeightedSets all = counts();
    CandidateSets result{classes_};
    std::vector<Index> tied;
    for (Index i = 0; i < samples(); ++i) {
      tied.clear();
      detail::LeadingLabels{all.view(), i}.each([&](Index j) { tied.push_back(j); });
      if (!(*this)[i].empty()) {
        Random random = detail::random_for(detail::Stream::majority_ties, seed, i);
        tied.assign(1, Index{VectorView{tied}[random.below(std::ssize(tied))]});
      }
      result.push_back(tied);
    }
    return result;
  }

 private:
  static constexpr std::string_view where = "Annotations";

  Index classes_;
  std::vector<Vote> votes_;
  std::vector<Index> starts_;
};

/// All that is known of the labels: the given ones (as `CandidateSets`, `WeightedSets` or
/// `Annotations`), and the rows whose true class a person has verified. Two different answers for
/// one row throw `InvalidArgument`.
///
/// @code
/// // Sample 17 is known to be of class 0, and sample 4 of class 2.
/// const candor::Evidence evidence{{labels, K}, {{17, 0}, {4, 2}}};
/// @endcode
class Evidence {
 public:
  template <detail::GivenLabels Given = CandidateSets>
  // NOLINTNEXTLINE(modernize-pass-by-value): only LabelShares could be moved. Sets are converted.
  explicit Evidence(const Given& given, std::vector<VerifiedRow> verified = {})
      : shares_{given},
        verified_{detail::distinct(where, "verified", std::move(verified), samples(), classes())} {
    const auto twice = std::ranges::adjacent_find(verified_, {}, &VerifiedRow::sample);
    if (twice != verified_.end()) {
      detail::fail(where, "sample ", twice->sample, " is verified as both ", twice->label, " and ",
                   twice[1].label);
    }
  }

  explicit Evidence(Annotations annotations, std::vector<VerifiedRow> verified = {})
      : Evidence{annotations.counts(), std::move(verified)} {
    annotations_ = std::move(annotations);
  }

  [[nodiscard]] Index samples() const { return shares_.samples(); }
  [[nodiscard]] Index classes() const { return shares_.classes(); }

  /// Of the given labels, or of the votes.
  [[nodiscard]] const LabelShares& shares() const { return shares_; }
  [[nodiscard]] const std::optional<Annotations>& annotations() const { return annotations_; }
  /// In rising order.
  [[nodiscard]] const std::vector<VerifiedRow>& verified() const { return verified_; }

  /// The labels that an audit judges: the given ones, or the votes' majority.
  [[nodiscard]] LabelShares given(std::uint64_t seed = 0) const {
    return annotations_ ? LabelShares{annotations_->majority(seed)} : shares_;
  }

 private:
  static constexpr std::string_view where = "Evidence";

  LabelShares shares_;
  std::vector<VerifiedRow> verified_;
  std::optional<Annotations> annotations_;
};

}  // namespace candor
