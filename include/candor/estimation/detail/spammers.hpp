#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "candor/estimation/detail/annotator_counts.hpp"

namespace candor::detail {

/// Finds the annotators whose votes do not depend on the class.
///
/// It needs no posterior, since spammers who favour one class can lead every posterior astray. It
/// asks only whether a vote's label has more support on its row than elsewhere.
class SpammerTest {
 public:
  /// The votes must outlive this. `held_out` is from their counts.
  CANDOR_NOINLINE SpammerTest(const Annotations& annotations, MatrixView<const float> held_out)
      : annotations_{&annotations}, counts_{annotations}, voters_(counts_.annotators().size()) {
    const std::array supports{support_from_features(held_out), support_from_people()};
    // EM for a mixture of spammers and others.
    for (int step = 0; step < 5; ++step) {
      std::vector<Voter> next(voters_.size());
      for (const std::vector<double>& support : supports) add_evidence(support, next);
      voters_ = std::move(next);
    }
  }

  /// The others' votes, if the spammers' add a quarter more to some label than even guesses would.
  /// Those are symmetric noise, which counting takes in.
  [[nodiscard]] CANDOR_NOINLINE std::optional<Annotations> votes_to_recount() const {
    std::vector<Vote> kept;
    std::vector<double> all(static_cast<std::size_t>(classes()));
    std::vector<double> spam = all;
    for (Index v = 0; const Vote& vote : annotations_->votes()) {
      ++VectorView{all}[vote.label];
      if (VectorView{voters_}[counts_.voter(v++)].is_spammer()) {
        ++VectorView{spam}[vote.label];
      } else {
        kept.push_back(vote);
      }
    }
    const double even = std::reduce(spam.begin(), spam.end()) / static_cast<double>(classes());
    for (std::size_t j = 0; j < all.size() && !kept.empty(); ++j) {
      const double excess = spam[j] - even;
      if (excess > std::max((all[j] - excess) / 4, 4 * std::sqrt(even)))
        return Annotations{std::move(kept), annotations_->samples(), classes()};
    }
    return {};
  }

 private:
  /// The support that an annotator's votes have, and the support that is usual for their labels.
  /// Each vote's is weighted by the usual one over its variance.
  struct Voter {
    double seen = 0;
    double usual = 0;

    /// Support is taken for normal, with the usual mean or with none.
    [[nodiscard]] double chance_honest() const {
      return std::max((1 + std::tanh((seen - usual / 2) / 2)) / 2, 1e-9);
    }
    [[nodiscard]] bool is_spammer() const { return chance_honest() < 0.2 && seen < usual / 4; }
  };

  [[nodiscard]] Index classes() const { return annotations_->classes(); }

  /// Those that name one class would support each other just by taking the same rows.
  [[nodiscard]] bool by_person(Index v) const {
    return counts_.annotator(counts_.voter(v)).uses > 1;
  }

  /// For each vote, how far its label's probability is above that label's mean one.
  [[nodiscard]] std::vector<double> support_from_features(MatrixView<const float> held_out) const {
    std::vector<double> means(static_cast<std::size_t>(classes()));
    const double each = 1 / static_cast<double>(held_out.rows());
    for (Index i = 0; i < held_out.rows(); ++i) {
      for (Index j = 0; j < classes(); ++j) VectorView{means}[j] += each * held_out(i, j);
    }
    std::vector<double> support;
    support.reserve(annotations_->votes().size());
    for (const auto& [row, annotator, label] : annotations_->votes())
      support.push_back(held_out(row, label) - VectorView{means}[label]);
    return support;
  }

  /// For each vote, how much more the row's other people name its label than they do on all of the
  /// voter's rows or, for a voter that names one class, on all rows.
  [[nodiscard]] std::vector<double> support_from_people() const {
    const VectorView votes{annotations_->votes()};
    Matrix<float> counts(annotations_->samples(), classes());
    std::vector<double> by_row(static_cast<std::size_t>(counts.rows()));
    std::vector<double> by_label(static_cast<std::size_t>(classes()));
    for (Index v = 0; v < votes.size(); ++v) {
      if (!by_person(v)) continue;
      ++counts(votes[v].sample, votes[v].label);
      ++VectorView{by_row}[votes[v].sample];
      ++VectorView{by_label}[votes[v].label];
    }
    const double each = 1 / std::max(std::reduce(by_label.begin(), by_label.end()), 1.0);
    const auto excess = [&](Index v, Index j) {
      const double own = by_person(v) ? 1 : 0;
      const double others = VectorView{by_row}[votes[v].sample] - own;
      const double named = counts(votes[v].sample, j) - (votes[v].label == j ? own : 0);
      return (named - others * each * VectorView{by_label}[j]) / std::sqrt(std::max(others, 1.0));
    };
    Matrix<double> means(std::ssize(voters_), classes());
    for (Index v = 0; v < votes.size(); ++v) {
      if (!by_person(v)) continue;
      const Index a = counts_.voter(v);
      for (Index j = 0; j < classes(); ++j)
        means(a, j) += excess(v, j) / static_cast<double>(counts_.annotator(a).votes);
    }
    std::vector<double> support;
    support.reserve(annotations_->votes().size());
    for (Index v = 0; v < votes.size(); ++v)
      support.push_back(excess(v, votes[v].label) - means(counts_.voter(v), votes[v].label));
    return support;
  }

  /// What is usual differs by label, since a large class has support everywhere.
  void add_evidence(const std::vector<double>& support, std::vector<Voter>& next) const {
    struct Moments {
      double votes = 1e-30;
      double sum = 0;
      double squares = 1e-30;
    };
    const VectorView votes{annotations_->votes()};
    std::vector<Moments> labels(static_cast<std::size_t>(classes()));
    for (Index v = 0; const double value : support) {
      const double weight = VectorView{voters_}[counts_.voter(v)].chance_honest();
      Moments& label = VectorView{labels}[votes[v++].label];
      label.votes += weight;
      label.sum += weight * value;
      // Probabilities that are the same in every row differ from their mean by rounding alone.
      label.squares += weight * (value * value + 1e-10);
    }
    for (Index v = 0; const double value : support) {
      Voter& voter = VectorView{next}[counts_.voter(v)];
      const Moments& label = VectorView{labels}[votes[v++].label];
      const double weight = std::max(label.sum, 0.0) / label.squares;
      voter.seen += weight * value;
      voter.usual += weight * label.sum / label.votes;
    }
  }

  const Annotations* annotations_;
  AnnotatorCounts counts_;
  std::vector<Voter> voters_;
};

}  // namespace candor::detail
