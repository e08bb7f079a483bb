#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "candor/estimation/detail/rate_interval.hpp"
#include "candor/estimation/evidence.hpp"

// Which rows a person should check, and what the answers say of the noise rate.
namespace candor {

/// What the verified rows show.
struct Review {
  /// How many rows are verified, and how many of them had a wrong label.
  Index verified = 0;
  Index wrong = 0;
  /// How many of them are labelled and cover a prefix of the review order, and so are a sample.
  Index sampled = 0;
  /// A 90% interval for the share of the given labels that are wrong, if at least 5 are.
  std::optional<double> noise_rate_low{};
  std::optional<double> noise_rate_high{};
  /// The noise rate as it was estimated without these rows.
  double earlier_noise_rate = 0;
  /// How many other rows have another likeliest class because of them.
  Index changed = 0;
};

/// All rows, in the order in which to check them. Rows whose class is uncertain come sooner, since
/// they teach more. Yet any prefix is a random sample with known chances, and so measures the noise
/// rate. The order does not depend on which rows are verified. `fit_evidence` makes one, and
/// without any probabilities it is a plain random sample:
///
/// @code
/// const candor::Evidence evidence{{labels, K}, verified};
/// const candor::ReviewOrder order{evidence.given()};
/// const std::vector<candor::Index> still_to_check = order.without(evidence.verified());
/// const candor::Review shown = order.review(evidence);
/// @endcode
class ReviewOrder {
 public:
  ReviewOrder() = default;

  /// `posterior` has each row's chances of its true class. Without it, all rows are alike.
  explicit ReviewOrder(const LabelShares& given, std::uint64_t seed = 0,
                       MatrixView<const float> posterior = {})
      : entries_(static_cast<std::size_t>(given.samples())) {
    if (posterior.rows() > 0) {
      detail::check_shape("ReviewOrder", "posterior", posterior,
                          {given.samples(), given.width_of(posterior)});
      detail::check_values("ReviewOrder", "posterior", posterior, detail::rounded_probability);
    }
    weigh(given, posterior);
    draw(given, seed);
  }

  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }

  /// The rows that are not among the `verified`, which are in rising order.
  [[nodiscard]] std::vector<Index> without(std::span<const VerifiedRow> verified) const {
    std::vector<Index> rest = rows_;
    std::erase_if(rest, [&](Index i) { return detail::is_verified(verified, i); });
    return rest;
  }

  /// What the verified rows show by themselves. `evidence` has the labels that the order was made
  /// for.
  [[nodiscard]] Review review(const Evidence& evidence, std::uint64_t seed = 0) const {
    detail::check_size("review", "the order", VectorView{rows_}, evidence.samples());
    return review_of(evidence.given(seed), evidence.verified());
  }

  /// @cond
  [[nodiscard]] double doubt(Index row) const { return entry(row).doubt; }

  [[nodiscard]] CANDOR_NOINLINE Review review_of(const LabelShares& given,
                                                 std::span<const VerifiedRow> verified) const {
    Review result{.verified = std::ssize(verified)};
    std::vector<std::optional<bool>> wrong(entries_.size());
    double right = 0;
    for (const auto& [row, label] : verified) {
      const bool holds = detail::LeadingLabels{given.view(), row}.contains(label);
      VectorView{wrong}[row] = !holds;
      result.wrong += holds ? 0 : 1;
      right += holds && given.is_labelled(row) ? 1 : 0;
    }
    const auto end = std::ranges::find_if(rows_, [&](Index i) { return !VectorView{wrong}[i]; });
    const double time = end == rows_.end() ? detail::infinity : entry(*end).time;
    std::vector<detail::SampledRow> sample;
    for (const Index i : std::span{rows_.begin(), end}) {
      if (!given.is_labelled(i)) continue;
      sample.push_back(
          {VectorView{wrong}[i] == true, doubt(i), -std::expm1(-entry(i).weight * time)});
    }
    result.sampled = std::ssize(sample);
    if (result.sampled < least_sample) return result;
    const auto labelled = static_cast<double>(given.labelled().size());
    double mean_doubt = 0;
    for (const Index i : given.labelled()) mean_doubt += doubt(i) / labelled;
    const auto [low, high] = detail::rate_interval(sample, mean_doubt);
    // No estimate goes against what is known for certain.
    const double least = static_cast<double>(result.wrong) / labelled;
    const double most = (labelled - right) / labelled;
    result.noise_rate_low = std::clamp(low, least, most);
    result.noise_rate_high = std::clamp(high, least, most);
    return result;
  }
  /// @endcond

 private:
  /// Fewer rows say next to nothing, and rows that were chosen otherwise may cover them by chance.
  static constexpr Index least_sample = 5;

  /// The rows race, each to a random time that is exponential with its weight as the rate.
  struct Entry {
    double weight = 0;
    double time = 0;
    /// The chance that its label is wrong.
    double doubt = 0;
  };

  [[nodiscard]] const Entry& entry(Index row) const { return VectorView{entries_}[row]; }

  CANDOR_NOINLINE void weigh(const LabelShares& given, MatrixView<const float> posterior) {
    const VectorView entries{entries_};
    double total = 1e-9;
    for (Index i = 0; i < posterior.rows(); ++i) {
      double impurity = 1;
      for (Index j = 0; j < given.columns(posterior).named(posterior); ++j)
        impurity -= posterior(i, j) * posterior(i, j);
      total += entries[i].weight = std::sqrt(std::max(impurity, 0.0));
      entries[i].doubt = detail::chance_wrong(given, posterior, i);
    }
    // Half of the weight is even: systematic errors lie where the model is sure.
    double labelled = 0;
    double unlabelled = 0;
    for (Index i = 0; i < entries.size(); ++i) {
      entries[i].weight += total / static_cast<double>(entries.size());
      (given.is_labelled(i) ? labelled : unlabelled) += entries[i].weight;
    }
    // Unlabelled rows say nothing of the rate, so at most a quarter of the first rows are such.
    if (labelled == 0 || 3 * unlabelled <= labelled) return;
    for (Index i = 0; i < entries.size(); ++i) {
      if (!given.is_labelled(i)) entries[i].weight *= labelled / (3 * unlabelled);
    }
  }

  /// The rows of one label take evenly spaced random numbers, so a prefix has its share of each.
  CANDOR_NOINLINE void draw(const LabelShares& given, std::uint64_t seed) {
    using Keyed = std::vector<std::pair<double, Index>>;
    const auto uniform = [seed](Index number, Index use) {
      return detail::random_for(detail::Stream::review_order, seed, number, use).uniform();
    };
    std::vector<Keyed> strata(static_cast<std::size_t>(given.classes() + 1));
    for (Index i = 0; i < given.samples(); ++i) {
      const Index label = given.is_labelled(i) ? given.top(i) : given.classes();
      VectorView{strata}[label].emplace_back(uniform(i, 0), i);
    }
    Keyed times;
    for (Index label = 0; Keyed & stratum : strata) {
      std::sort(stratum.begin(), stratum.end());
      for (double rank = uniform(label++, 1); const auto& [key, i] : stratum) {
        Entry& own = VectorView{entries_}[i];
        own.time = -std::log1p(-rank++ / static_cast<double>(stratum.size())) / own.weight;
        times.emplace_back(own.time, i);
      }
    }
    std::sort(times.begin(), times.end());
    for (const auto& [time, i] : times) rows_.push_back(i);
  }

  std::vector<Entry> entries_;
  std::vector<Index> rows_;
};

}  // namespace candor
