#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "candor/core/scratch.hpp"
#include "candor/estimation/detail/annotator_counts.hpp"
#include "candor/estimation/noise_model.hpp"

namespace candor::detail {

/// A noise model for each annotator. docs/methods/evidence.md has the method.
///
/// Every count leaves out the vote that it judges. Else an annotator of a few votes would vouch for
/// itself.
class AnnotatorModel {
 public:
  /// The votes must outlive this.
  explicit AnnotatorModel(const Annotations& votes) : votes_{&votes}, counts_{votes} {
    find_rules();
  }

  /// The share of the rows with a vote that have several people's.
  [[nodiscard]] double second_opinions() const {
    double several = 0;
    double voted = 0;
    for (Index i = 0; i < votes_->samples(); ++i) {
      Index people = 0;
      for (Index v = votes_->start(i); v < votes_->start(i + 1); ++v) people += by_rule(v) ? 0 : 1;
      several += people > 1 ? 1 : 0;
      voted += (*votes_)[i].empty() ? 0 : 1;
    }
    return several / std::max(voted, 1.0);
  }
  [[nodiscard]] bool has_second_opinions() const { return second_opinions() > 0.5; }

  /// The log-likelihood of the people's votes at the last step, each given the features and all
  /// other votes. Of very many it takes a sample.
  [[nodiscard]] double held_out_likelihood() const { return held_out_likelihood_; }
  /// How much of that, for each vote, is lost if all people count alike.
  [[nodiscard]] double gain_from_names() const { return gain_from_names_; }
  [[nodiscard]] bool holds_out_all() const { return all_votes() < most_held_out; }

  /// A step of EM: it learns from `posterior`, and writes the likelihood of each row's votes.
  template <class E>
  void step(const E& executor, MatrixView<const float> prior, MatrixView<const float> posterior,
            MatrixView<float> likelihood) {
    sizes_ = column_means(executor, posterior);
    counts_.count(executor, posterior);
    summarise();
    choose_shrinkage(executor, prior, posterior);
    std::vector<double> misread(static_cast<std::size_t>(votes_->samples()));
    executor.for_each(
        votes_->samples(),
        [&](Index i) {
          VectorView{misread}[i] = write_row(i, prior, posterior, likelihood.row(i));
        },
        row_cost());
    // It may only fall. If it rose, it would take good annotators' agreement for shared errors.
    shared_errors_ = std::min(std::accumulate(misread.begin(), misread.end(), 1.0) /
                                  static_cast<double>(misread.size() + 100),
                              0.01);
  }

 private:
  using Annotator = AnnotatorCounts::Annotator;
  using Chances = VectorView<double>;

  /// In votes: how much the crowd's accuracy counts in a person's, and how much the matrix that
  /// follows from that accuracy counts in each row of the person's own. The largest make all votes
  /// count alike.
  struct Shrinkage {
    double accuracy;
    double confusion;
  };

  static constexpr std::array accuracy_choices{2.0, 8.0, 32.0, 1e9};
  static constexpr std::array confusion_choices{1.0, 3.0, 10.0, 30.0, 100.0, 1e9};
  static constexpr auto choices = Index{accuracy_choices.size() * confusion_choices.size()};
  static constexpr Index most_held_out = 30'000;
  /// The crowd's share in a person's guesses, and in a rule's precision, in votes.
  static constexpr double crowd_votes = 8;

  static Shrinkage choice(Index n) {
    return {VectorView{accuracy_choices}[n % std::ssize(accuracy_choices)],
            VectorView{confusion_choices}[n / std::ssize(accuracy_choices)]};
  }

  struct Summary {
    /// Whether it only ever names one class, so that its silence is all the contrast there is.
    bool is_rule = false;
    /// Of a person: the accuracy of guessing with its own labels' shares.
    double by_guessing = 0;
  };

  [[nodiscard]] Index all_votes() const { return std::ssize(votes_->votes()); }
  [[nodiscard]] Index classes() const { return votes_->classes(); }
  [[nodiscard]] const Vote& vote(Index v) const { return VectorView{votes_->votes()}[v]; }
  [[nodiscard]] bool by_rule(Index v) const {
    return VectorView{summaries_}[counts_.voter(v)].is_rule;
  }
  [[nodiscard]] Index row_cost() const {
    return 16 * classes() * divide_up(all_votes() + 1, votes_->samples() + 1);
  }

  /// One class alone makes a rule, unless chance explains that of a person.
  void find_rules() {
    std::vector<double> shares(static_cast<std::size_t>(classes()));
    for (const auto& use : counts_.uses())
      VectorView{shares}[use.label] +=
          static_cast<double>(use.votes) / static_cast<double>(all_votes());
    const bool has_people = counts_.uses().size() > counts_.annotators().size();
    uses_.assign(shares.size(), 0);
    for (const Annotator& annotator : counts_.annotators()) {
      const double by_chance =
          std::pow(VectorView{shares}[counts_.use(annotator.first_use).label], annotator.votes);
      summaries_.push_back({annotator.uses == 1 && (!has_people || by_chance < 1e-4)});
    }
    for (const auto& use : counts_.uses()) {
      if (!VectorView{summaries_}[use.annotator].is_rule)
        VectorView{uses_}[use.label] += static_cast<double>(use.votes);
    }
    const double total =
        std::accumulate(uses_.begin(), uses_.end(), static_cast<double>(classes()));
    for (const double uses : uses_) labels_.push_back((uses + 1) / total);
  }

  CANDOR_NOINLINE void summarise() {
    const VectorView summaries{summaries_};
    const VectorView sizes{sizes_};
    crowd_ = Matrix<double>(classes(), classes());
    double right = 1;
    double all = 2;
    double right_rules = 1;
    double fired = 2;
    for (Index a = 0; a < summaries.size(); ++a) {
      const Annotator& annotator = counts_.annotator(a);
      if (summaries[a].is_rule) {
        right_rules += annotator.right;
        fired += static_cast<double>(annotator.votes);
        continue;
      }
      const double votes = static_cast<double>(annotator.votes) + crowd_votes;
      const auto share_of_rows = [&](Index j) {
        return (counts_.by_annotator()(a, j) + crowd_votes * sizes[j]) / votes;
      };
      double hits = 0;
      for (Index j = 0; j < classes(); ++j)
        hits += crowd_votes * VectorView{labels_}[j] * share_of_rows(j);
      for (Index u = annotator.first_use; u < annotator.first_use + annotator.uses; ++u) {
        const auto& use = counts_.use(u);
        hits += static_cast<double>(use.votes) * share_of_rows(use.label);
        for (Index j = 0; j < classes(); ++j) crowd_(j, use.label) += counts_.by_use()(u, j);
      }
      summaries[a].by_guessing = hits / votes;
      right += annotator.right;
      all += static_cast<double>(annotator.votes);
    }
    shrink_to_transition(crowd_, uses_);
    crowd_ = Matrix<double>{crowd_.view().transposed()};
    accuracy_ = right / all;
    precision_ = right_rules / fired;
  }

  /// A rule multiplies its class's odds by as much as its precision is above that class's share.
  void write_rule(Index v, MatrixView<const float> posterior, Chances chances) const {
    const Index label = vote(v).label;
    const Annotator& rule = counts_.annotator(counts_.voter(v));
    const double precision =
        (rule.right - posterior(vote(v).sample, label) + crowd_votes * precision_) /
        (static_cast<double>(rule.votes - 1) + crowd_votes);
    const double share = std::clamp(VectorView{sizes_}[label], 1e-6, 1.0);
    for (Index j = 0; j < classes(); ++j) chances[j] = 1;
    chances[label] = std::max(precision / (1.001 - precision) * (1 - share) / share, 1.0);
  }

  /// A person's matrix is drawn toward a mean that goes with the person's accuracy: from guessing,
  /// through the crowd's matrix, to the identity.
  void write_person(Index v, MatrixView<const float> posterior, Shrinkage shrinkage,
                    Chances chances) const {
    const Index u = counts_.use_of(v);
    const auto [a, label, first, uses] = counts_.use(u);
    const Annotator& annotator = counts_.annotator(a);
    const auto own = posterior.row(vote(v).sample);
    const auto others = static_cast<double>(annotator.votes - 1);
    const double accuracy = (annotator.right - own[label] + shrinkage.accuracy * accuracy_) /
                            (others + shrinkage.accuracy);
    const double guess =
        (static_cast<double>(uses - 1) + crowd_votes * VectorView{labels_}[label]) /
        (others + crowd_votes);
    const double least = VectorView{summaries_}[a].by_guessing;
    const double crowd =
        std::clamp((accuracy - least) / std::max(accuracy_ - least, 1e-3), 0.0, 1.0);
    const double exact =
        accuracy > least ? std::clamp((accuracy - accuracy_) / (1 - accuracy_), 0.0, 1.0) : 0;
    for (Index j = 0; j < classes(); ++j) {
      const double mean =
          (1 - exact) * (guess + crowd * (crowd_(label, j) - guess)) + (j == label ? exact : 0);
      const double same = std::max(counts_.by_use()(u, j) - own[j], 0.0F);
      const double seen = std::max(counts_.by_annotator()(a, j) - own[j], 0.0F);
      chances[j] =
          std::max((same + shrinkage.confusion * mean) / (seen + shrinkage.confusion), 1e-6);
    }
  }

  /// The chance of a vote for each true class.
  void write_vote(Index v, MatrixView<const float> posterior, Chances chances) const {
    by_rule(v) ? write_rule(v, posterior, chances)
               : write_person(v, posterior, shrinkage_, chances);
  }

  /// Writes the product of a row's votes' chances, whose largest is 1. `each` is for one vote's.
  void write_product(Index i, MatrixView<const float> posterior, Chances product,
                     Chances each) const {
    for (Index j = 0; j < classes(); ++j) product[j] = 1;
    for (Index v = votes_->start(i); v < votes_->start(i + 1); ++v) {
      write_vote(v, posterior, each);
      double most = 0;
      for (Index j = 0; j < classes(); ++j) most = std::max(most, product[j] *= each[j]);
      for (Index j = 0; j < classes(); ++j) product[j] = std::max(product[j] / most, 1e-200);
    }
  }

  /// Returns the chance that the row is one that all misread.
  CANDOR_NOINLINE double write_row(Index i, MatrixView<const float> prior,
                                   MatrixView<const float> posterior,
                                   VectorView<float> likelihood) const {
    const Scratch<double> memory{2, classes()};
    const Chances product = memory.matrix().row(0);
    write_product(i, posterior, product, memory.matrix().row(1));
    double mean = 0;
    for (Index j = 0; j < classes(); ++j) mean += VectorView{sizes_}[j] * product[j];
    for (Index j = 0; j < classes(); ++j)
      likelihood[j] =
          static_cast<float>(std::lerp(product[j], std::min(mean, 1.0), shared_errors_));
    double chance = 1e-30;
    for (Index j = 0; j < classes(); ++j) chance += prior(i, j) * likelihood[j];
    return std::min(shared_errors_ * mean / chance, 1.0);
  }

  /// For each choice of shrinkage, the log-likelihood of a row's votes, each given all else.
  CANDOR_NOINLINE void write_held_out(Index i, MatrixView<const float> prior,
                                      MatrixView<const float> posterior,
                                      VectorView<double> sums) const {
    const Scratch<double> memory{3, classes()};
    const Chances product = memory.matrix().row(0);
    const Chances rest = memory.matrix().row(1);
    const Chances chances = memory.matrix().row(2);
    write_product(i, posterior, product, rest);
    for (Index v = votes_->start(i); v < votes_->start(i + 1); ++v) {
      if (by_rule(v)) continue;
      write_vote(v, posterior, rest);
      double total = 0;
      for (Index j = 0; j < classes(); ++j)
        total += rest[j] = (prior(i, j) + 1e-20) * product[j] / rest[j];
      for (Index n = 0; n < choices; ++n) {
        write_person(v, posterior, choice(n), chances);
        double chance = 0;
        for (Index j = 0; j < classes(); ++j) chance += rest[j] * chances[j];
        sums[n] += std::log(chance / total);
      }
    }
  }

  template <class E>
  void choose_shrinkage(const E& executor, MatrixView<const float> prior,
                        MatrixView<const float> posterior) {
    const Index stride = all_votes() / most_held_out + 1;
    Matrix<double> terms(divide_up(votes_->samples(), stride), choices);
    executor.for_each(
        terms.rows(), [&](Index n) { write_held_out(n * stride, prior, posterior, terms.row(n)); },
        choices * row_cost());
    held_out_likelihood_ = -infinity;
    double sum = 0;
    for (Index n = 0; n < choices; ++n) {
      sum = 0;
      for (Index i = 0; i < terms.rows(); ++i) sum += terms(i, n);
      if (sum < held_out_likelihood_) continue;
      held_out_likelihood_ = sum;
      shrinkage_ = choice(n);
    }
    // The last choice is that of no names.
    gain_from_names_ = (held_out_likelihood_ - sum) * static_cast<double>(stride) /
                       static_cast<double>(all_votes() + 1);
  }

  const Annotations* votes_;
  AnnotatorCounts counts_;
  std::vector<Summary> summaries_;

  /// The classes' shares of the rows, and of the people's votes.
  std::vector<double> sizes_;
  std::vector<double> labels_;
  /// How many of the people's votes each label has.
  std::vector<double> uses_;
  /// Of all people together, with a row for each label.
  Matrix<double> crowd_;
  double accuracy_ = 0;
  /// Of all rules together.
  double precision_ = 0;
  Shrinkage shrinkage_{8, 30};
  double held_out_likelihood_ = 0;
  double gain_from_names_ = 0;
  /// The share of the rows that all annotators misread alike. It caps what their agreement proves.
  double shared_errors_ = 0.01;
};

}  // namespace candor::detail
