#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <tuple>
#include <vector>

#include "candor/estimation/weighed_evidence.hpp"

namespace candor::detail {

/// Each annotator's expected counts of (true class, label). Only the labels that it uses are kept,
/// so the memory grows with the votes, and not with annotators times classes squared.
class AnnotatorCounts {
 public:
  /// One annotator's use of one label.
  struct Use {
    Index annotator;
    Index label;
    /// Where its votes start among the `sorted_` ones.
    Index first;
    Index votes = 0;
  };

  struct Annotator {
    Index id;
    Index first_use;
    Index uses = 0;
    Index votes = 0;
    /// The expected number of right votes.
    double right = 0;
  };

  explicit AnnotatorCounts(const Annotations& annotations) : use_of_(annotations.votes().size()) {
    for (const Vote& vote : annotations.votes()) sorted_.push_back({vote, std::ssize(sorted_)});
    std::ranges::sort(sorted_, {}, [](const Placed& placed) {
      return std::tuple{placed.vote.annotator, placed.vote.label, placed.place};
    });
    for (Index n = 0; const auto& [vote, place] : sorted_) {
      const bool fresh = annotators_.empty() || annotators_.back().id != vote.annotator;
      if (fresh) annotators_.push_back({vote.annotator, std::ssize(uses_)});
      if (fresh || uses_.back().label != vote.label) {
        uses_.push_back({std::ssize(annotators_) - 1, vote.label, n});
        ++annotators_.back().uses;
      }
      ++annotators_.back().votes;
      ++uses_.back().votes;
      VectorView{use_of_}[place] = std::ssize(uses_) - 1;
      ++n;
    }
    by_use_.resize(std::ssize(uses_), annotations.classes());
    by_annotator_.resize(std::ssize(annotators_), annotations.classes());
  }

  [[nodiscard]] const std::vector<Annotator>& annotators() const { return annotators_; }
  [[nodiscard]] const Annotator& annotator(Index a) const { return VectorView{annotators_}[a]; }
  [[nodiscard]] const std::vector<Use>& uses() const { return uses_; }
  [[nodiscard]] const Use& use(Index u) const { return VectorView{uses_}[u]; }
  /// For the vote at this place in the `Annotations`.
  [[nodiscard]] Index use_of(Index vote) const { return VectorView{use_of_}[vote]; }
  [[nodiscard]] Index voter(Index vote) const { return use(use_of(vote)).annotator; }

  /// How many of a use's votes, and of an annotator's, are on rows of each class.
  [[nodiscard]] const Matrix<float>& by_use() const { return by_use_; }
  [[nodiscard]] const Matrix<float>& by_annotator() const { return by_annotator_; }

  template <class E>
  void count(const E& executor, MatrixView<const float> posterior) {
    executor.for_each(
        std::ssize(annotators_), [&](Index a) { count_one(a, posterior); },
        posterior.columns() * divide_up(std::ssize(sorted_) + 1, std::ssize(annotators_) + 1));
  }

  /// From the `posterior` that was counted.
  [[nodiscard]] CANDOR_NOINLINE std::vector<AnnotatorQuality> qualities(
      MatrixView<const float> posterior) const {
    double crowd = 0;
    for (const Annotator& annotator : annotators_) crowd += annotator.right;
    crowd = (crowd + 1) / static_cast<double>(sorted_.size() + 2);
    std::vector<AnnotatorQuality> result;
    result.reserve(annotators_.size());
    for (const Annotator& annotator : annotators_)
      result.push_back(quality_of(annotator, posterior, crowd));
    return result;
  }

 private:
  struct Placed {
    Vote vote;
    Index place;
  };

  [[nodiscard]] std::span<const Placed> votes_of(const Use& use) const {
    return {sorted_.data() + use.first, static_cast<std::size_t>(use.votes)};
  }

  CANDOR_NOINLINE void count_one(Index a, MatrixView<const float> posterior) {
    Annotator& annotator = VectorView{annotators_}[a];
    const Index classes = posterior.columns();
    std::vector<double> memory(static_cast<std::size_t>(classes));
    const VectorView sums{memory};
    std::fill_n(&by_annotator_(a, 0), classes, 0.0F);
    annotator.right = 0;
    for (Index u = annotator.first_use; u < annotator.first_use + annotator.uses; ++u) {
      std::ranges::fill(memory, 0);
      for (const Placed& placed : votes_of(use(u))) {
        for (Index j = 0; j < classes; ++j) sums[j] += posterior(placed.vote.sample, j);
      }
      for (Index j = 0; j < classes; ++j)
        by_annotator_(a, j) += by_use_(u, j) = static_cast<float>(sums[j]);
      annotator.right += sums[use(u).label];
    }
  }

  [[nodiscard]] AnnotatorQuality quality_of(const Annotator& annotator,
                                            MatrixView<const float> posterior, double crowd) const {
    // Two votes' worth of the crowd's accuracy keeps a newcomer from the top and the bottom.
    const auto votes = static_cast<double>(annotator.votes + 2);
    const double accuracy = std::min((annotator.right + 2 * crowd) / votes, 1 - 1e-9);
    AnnotatorQuality quality{annotator.id, annotator.votes, accuracy};
    double unsure = 0;
    for (Index u = annotator.first_use; u < annotator.first_use + annotator.uses; ++u) {
      const Index label = use(u).label;
      for (const Placed& placed : votes_of(use(u))) {
        const double right = posterior(placed.vote.sample, label);
        unsure += right * (1 - right) / votes;
      }
      for (Index j = 0; j < posterior.columns(); ++j) {
        if (j == label || by_use_(u, j) <= std::max(quality.confusions, 0.5)) continue;
        quality.confused_class = j;
        quality.confused_with = label;
        quality.confusions = by_use_(u, j);
      }
    }
    // Wilson's interval, on as many fewer votes as the doubt about their truth takes away.
    const double z = deviations_for_90;
    const double spread = accuracy * (1 - accuracy);
    const double pull = z * z * (1 + unsure / spread) / votes;
    const double half = std::sqrt(pull * (spread + pull / 4));
    quality.accuracy_low = (accuracy + pull / 2 - half) / (1 + pull);
    quality.accuracy_high = (accuracy + pull / 2 + half) / (1 + pull);
    return quality;
  }

  /// By annotator, and then by label.
  std::vector<Placed> sorted_;
  std::vector<Index> use_of_;
  std::vector<Use> uses_;
  std::vector<Annotator> annotators_;
  Matrix<float> by_use_;
  Matrix<float> by_annotator_;
};

}  // namespace candor::detail
