#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "candor/estimation/detail/prior_and_likelihood.hpp"
#include "candor/estimation/detail/row_similarity.hpp"
#include "candor/estimation/detail/selection_bias.hpp"
#include "candor/estimation/detail/softmax_regression.hpp"
#include "candor/estimation/weighed_evidence.hpp"

namespace candor::detail {

/// Learns from the verified rows how a posterior errs, and corrects it on all rows. It is a
/// Gaussian process under a softmax, whose mean is that posterior. docs/methods/evidence.md has the
/// method.
class Correction {
 public:
  /// The rows that teach are cross-validated in so many folds. The fit to all of them has this
  /// number.
  static constexpr Index folds = 5;

  /// `evidence` has a verified row. It and `given` must outlive this. `by_answer` is as
  /// `chosen_by_answer`.
  template <class E>
  Correction(const E& executor, const Evidence& evidence, const LabelShares& given,
             const PriorAndLikelihood& start, const TrainingPoints& rows,
             const std::vector<bool>& by_answer, std::uint64_t seed)
      : verified_{evidence.verified()}, given_{&given} {
    choose_teachers(rows.groups, seed);
    // Both get a floor, since a model that has seen no true label is too sure.
    tables_[prior] = logarithms(executor, start.prior, prior_floor());
    tables_[likelihood] = logarithms(executor, start.noisier_likelihood(0.03F), 0);
    const Matrix<float> before = start.posterior(executor);
    tables_[uncorrected] = logarithms(executor, before, 1e-12);
    const auto chosen = static_cast<double>(std::ranges::count(by_answer, true));
    pull_ = chosen / (chosen + 5 * (static_cast<double>(verified_.size()) - chosen));
    start_rate_ = std::max(noise_rate_of(given, before), known_noise_rate());
    tables_[labels] = tables_[refitted] = Matrix<float>(given.samples(), given.classes());
    for (const Index i : given.labelled())
      LeadingLabels{given.view(), i}.each([&](Index j) { tables_[labels](i, j) = 1; });

    // Nystrom's method makes the process a regression on the similarities to a few centres.
    constexpr Index most_centres = 500;
    constexpr double jitter = 1e-3;
    const auto centres =
        input_vector(teachers_).slice(0, std::min(std::ssize(teachers_), most_centres));
    similarities_ =
        row_similarities(executor, label_features(executor, evidence, start.prior, tables_[prior]),
                         rows.points, centres);
    whitening_ = inverse_cholesky(rows_at(executor, similarities_, centres), 1, jitter, jitter);
    regression_.design = product_of(executor, rows_at(executor, similarities_, teachers_),
                                    whitening_.view().transposed());
    for (const Matrix<float>& table : tables_)
      regression_.tables.push_back(rows_at(executor, table, teachers_));
    // As in a case-control study, a choice by the answer only shifts the odds that a label is
    // right. A weight that no other row has takes that shift.
    Matrix<float>& shift =
        regression_.tables.emplace_back(rows_at(executor, tables_[labels], teachers_));
    for (Index n = 0; const Index i : teachers_) {
      if (!by_answer[static_cast<std::size_t>(i)]) std::fill_n(&shift(n, 0), shift.columns(), 0.0F);
      ++n;
    }
    fit(executor);
  }

  /// Every row's posterior, without the answers of one fold or, for `folds`, with all.
  template <class E>
  [[nodiscard]] Matrix<float> posterior(const E& executor, Index fold = folds) const {
    Matrix<float> mean(similarities_.rows(), tables_[prior].columns());
    for (const Candidate& candidate : candidates_) {
      SoftmaxModel model = VectorView{candidate.models}[fold];
      model.coefficients = product_of(executor, whitening_.view().transposed(), model.coefficients);
      const Matrix<float> own =
          model.probabilities(executor, {tables_.begin(), tables_.end()}, similarities_);
      for (Index n = 0; n < mean.rows() * mean.columns(); ++n)
        mean.data()[n] += static_cast<float>(candidate.weight) * own.data()[n];
    }
    if (pull_ > 0) draw_to_noise_rate(*given_, start_rate_, pull_, mean);
    for (const auto& [row, label] : verified_) {
      if (fold_of(row) == fold) continue;
      for (Index j = 0; j < mean.columns(); ++j) mean(row, j) = j == label ? 1 : 0;
    }
    return mean;
  }

  /// For the first few hundred rows that teach, and were not chosen `by_answer`.
  template <class E>
  [[nodiscard]] std::vector<CheckedRow> checks(const E& executor,
                                               const std::vector<bool>& by_answer) const {
    constexpr std::size_t most = 300;
    std::vector<CheckedRow> result;
    for (Index n = 0; const Index i : teachers_) {
      const Index label = VectorView{regression_.labels}[n++];
      if (result.size() < most && !by_answer[static_cast<std::size_t>(i)])
        result.push_back({i, label, 0});
    }
    for (Index fold = 0; fold < folds; ++fold) {
      const Matrix<float> without = posterior(executor, fold);
      for (auto& [row, label, chance] : result)
        chance = fold_of(row) == fold ? without(row, label) : chance;
    }
    return result;
  }

  /// Lets predictors learn from the corrected posteriors, and fits again with what they say.
  /// `predict(targets)` returns each row's held-out probabilities.
  template <class E, class Predict>
  void refit(const E& executor, const Predict& predict) {
    Matrix<float> predicted = predict(posterior(executor));
    // A row's answer would come back to it through the other rows, and look like skill.
    for (Index fold = 0; fold < std::min(folds, std::ssize(teachers_)); ++fold) {
      const Matrix<float> without = predict(posterior(executor, fold));
      for (const Index i : teachers_) {
        if (fold_of(i) == fold) std::copy_n(&without(i, 0), without.columns(), &predicted(i, 0));
      }
    }
    tables_[refitted] = logarithms(executor, predicted, prior_floor());
    add_multiple(tables_[refitted], -1, tables_[prior]);
    regression_.tables[refitted] = rows_at(executor, tables_[refitted], teachers_);
    fit(executor);
  }

 private:
  enum Term : std::uint8_t { prior, likelihood, labels, refitted, uncorrected, terms };

  /// One belief about how far the posterior errs, with its fit for each fold and its chance.
  struct Candidate {
    std::vector<SoftmaxModel> models;
    double weight;
  };

  [[nodiscard]] double prior_floor() const {
    return 0.003 / static_cast<double>(given_->classes());
  }
  [[nodiscard]] Index fold_of(Index row) const { return VectorView{folds_}[row]; }

  [[nodiscard]] double known_noise_rate() const {
    double wrong = 0;
    for (const auto& [row, label] : verified_)
      wrong += LeadingLabels{given_->view(), row}.contains(label) ? 0 : 1;
    return wrong / static_cast<double>(given_->labelled().size() + 1);
  }

  /// In random order, with a group's rows in one fold. Rows beyond the limit teach through `refit`.
  void choose_teachers(const RowGroups& groups, std::uint64_t seed) {
    constexpr std::size_t most = 2000;
    std::vector<VerifiedRow> rows{verified_.begin(), verified_.end()};
    random_for(Stream::verified_folds, seed, 0).shuffle(rows);
    rows.resize(std::min(rows.size(), most));
    folds_.assign(groups.ids().size(), -1);
    std::vector<Index> group_folds = folds_;
    for (Index next = 0; const auto& [row, label] : rows) {
      Index& fold = VectorView{group_folds}[groups.of(row)];
      if (fold < 0) fold = next++ % folds;
      VectorView{folds_}[row] = fold;
      teachers_.push_back(row);
      regression_.labels.push_back(label);
    }
  }

  /// Its weight is the held-out log-likelihood.
  template <class E>
  [[nodiscard]] Candidate cross_validated(const E& executor, const SoftmaxBelief& belief) const {
    Candidate candidate{{}, 0};
    for (Index fold = 0; fold <= folds; ++fold) {
      std::vector<bool> left_out;
      left_out.reserve(teachers_.size());
      for (const Index i : teachers_) left_out.push_back(fold_of(i) == fold);
      candidate.models.push_back(regression_.fit(executor, belief, left_out));
      candidate.weight += regression_.log_likelihood(executor, candidate.models.back(), left_out);
    }
    return candidate;
  }

  template <class E>
  void fit(const E& executor) {
    constexpr double free = 10;
    // In nats. It takes evidence to depart from the uncorrected posterior.
    constexpr double head_start = 1.5;
    candidates_ = {cross_validated(executor, {{0, 0, 0, 0, 1, 0}, {0, 0, 0, 0, 0, free}, 0})};
    candidates_.front().weight += head_start;
    for (const double deviation : {0.1, 0.5, 1.0, 2.0}) {
      candidates_.push_back(cross_validated(
          executor, {{1, 1, 0, 0.5, 0, 0}, {0.4, 0.4, 1, 0.4, 0, free}, deviation}));
    }
    double best = -infinity;
    for (const Candidate& candidate : candidates_) best = std::max(best, candidate.weight);
    std::erase_if(candidates_, [&](const Candidate& c) { return c.weight < best - 5; });
    double total = 0;
    for (Candidate& candidate : candidates_)
      total += candidate.weight = std::exp(candidate.weight - best);
    for (Candidate& candidate : candidates_) candidate.weight /= total;
  }

  std::span<const VerifiedRow> verified_;
  const LabelShares* given_;
  /// Rows that were chosen for their answers say nothing of the noise rate. So the correction is
  /// drawn back to the rate that it started from, as far as they are all that it has.
  double start_rate_ = 0;
  double pull_ = 0;
  std::vector<Index> teachers_;
  /// Each row's, or -1 if it does not teach.
  std::vector<Index> folds_;
  std::array<Matrix<float>, terms> tables_;
  Matrix<float> similarities_;
  Matrix<float> whitening_;
  SoftmaxRegression regression_;
  std::vector<Candidate> candidates_;
};

}  // namespace candor::detail
