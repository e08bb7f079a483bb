#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "candor/estimation/review.hpp"

namespace candor::detail {

/// Whether these labelled rows were chosen without a look at their answers: at random, or as the
/// top suspects. A list of corrections, or of trusted labels, was not.
inline bool chosen_blindly(const LabelShares& given, const ReviewOrder& order,
                           std::span<const VerifiedRow> rows) {
  std::vector<double> doubts;
  for (const Index i : given.labelled()) doubts.push_back(order.doubt(i));
  std::sort(doubts.begin(), doubts.end());
  const auto all = static_cast<double>(doubts.size());
  const auto count = static_cast<double>(rows.size());
  double wrong = 0;
  double near_top = 0;
  double mean_rank = 0;
  for (const auto& [row, label] : rows) {
    const auto [first, last] = std::ranges::equal_range(doubts, order.doubt(row));
    const double above = static_cast<double>((doubts.end() - first) + (doubts.end() - last)) / 2;
    wrong += LeadingLabels{given.view(), row}.contains(label) ? 0 : 1;
    near_top += above < 3 * count ? 1 : 0;
    mean_rank += above / all / count;
  }
  // In standard errors of a random choice.
  const double more_suspect = (0.5 - mean_rank) * std::sqrt(12 * count);
  if (more_suspect > 2.5) return near_top >= 0.8 * count && wrong < 0.95 * count;
  return more_suspect > -2.5 && wrong > 0 && wrong < 0.9 * count;
}

/// For each row, whether it is verified and may have been chosen for its answer. Such rows would
/// teach that all labels are wrong, or that none is.
CANDOR_NOINLINE inline std::vector<bool> chosen_by_answer(const LabelShares& given,
                                                          const ReviewOrder& order,
                                                          std::span<const VerifiedRow> verified) {
  std::vector<bool> marks(order.rows().size());
  const auto mark = [&](Index i) { return marks[static_cast<std::size_t>(i)]; };
  for (const VerifiedRow& row : verified) mark(row.sample) = true;
  // A person who goes down the order may skip a few.
  std::size_t reviewed = 0;
  for (std::size_t seen = 0, answered = 0; const Index i : order.rows()) {
    ++seen;
    answered += mark(i) ? 1U : 0U;
    if (5 * answered >= 4 * seen) reviewed = seen;
  }
  for (const Index i : std::span{order.rows()}.first(reviewed)) mark(i) = false;
  std::vector<VerifiedRow> others;
  for (const VerifiedRow& row : verified) {
    if (mark(row.sample) && given.is_labelled(row.sample)) others.push_back(row);
  }
  if (others.empty() || chosen_blindly(given, order, others)) marks.assign(marks.size(), false);
  return marks;
}

/// The mean chance that a labelled row is wrong.
inline double noise_rate_of(const LabelShares& given, MatrixView<const float> posterior) {
  double sum = 0;
  for (const Index i : given.labelled()) sum += chance_wrong(given, posterior, i);
  return sum / static_cast<double>(std::max<std::size_t>(given.labelled().size(), 1));
}

/// Shifts all rows' log-odds of a wrong label alike, by this `share` of what would give the `rate`.
CANDOR_NOINLINE inline void draw_to_noise_rate(const LabelShares& given, double rate, double share,
                                               MatrixView<float> posterior) {
  std::vector<double> chances;
  for (const Index i : given.labelled()) chances.push_back(chance_wrong(given, posterior, i));
  double shift = 0;
  for (int halvings = 0; halvings < 12; ++halvings) {
    const double odds = std::exp(shift);
    double excess = 0;
    for (const double p : chances) excess += odds * p / (1 - p + odds * p) - rate;
    shift -= std::copysign(std::ldexp(4.0, -halvings), excess);
  }
  const auto factor = static_cast<float>(std::exp(-share * shift));
  for (const Index i : given.labelled()) {
    LeadingLabels{given.view(), i}.each([&](Index j) { posterior(i, j) *= factor; });
    float total = 0;
    for (Index j = 0; j < posterior.columns(); ++j) total += posterior(i, j);
    for (Index j = 0; j < posterior.columns(); ++j) posterior(i, j) /= total;
  }
}

}  // namespace candor::detail
