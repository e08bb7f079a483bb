#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "candor/estimation/label_shares.hpp"
#include "candor/estimation/ridge_predictor.hpp"

// How much each column counts in a distance. Small kernel models on a sample of the rows decide.
namespace candor::detail {

/// Some labelled rows, with their labels as targets.
struct LabelledSample {
  static constexpr Index most_rows = 6000;
  static constexpr Index centres = 250;

  Matrix<float> points;
  Matrix<float> targets;

  template <class E>
  [[nodiscard]] KernelPredictor predictor(const E& executor, std::uint64_t seed) const {
    const RowGroups alone{points.rows()};
    return {executor, {points, alone, alone}, {centres, seed}};
  }

  [[nodiscard]] CANDOR_NOINLINE LabelledSample weighted(std::span<const double> weights) const {
    LabelledSample result = *this;
    for (Index i = 0; i < points.rows(); ++i) {
      for (Index j = 0; j < points.columns(); ++j) {
        result.points(i, j) *= static_cast<float>(VectorView{weights}[j]);
      }
    }
    return result;
  }
};

/// The labels as a sample's targets. Of very many classes, several share a column.
class SampleTargets {
 public:
  explicit SampleTargets(const LabelShares& given)
      : given_{&given}, shares_(static_cast<std::size_t>(std::min(given.classes(), most_columns))) {
    for (Index k = 0; const double share : given.class_shares())
      VectorView{shares_}[k++ % most_columns] += share;
  }

  /// The rows are labelled.
  [[nodiscard]] Matrix<float> of(std::span<const Index> rows) const {
    Matrix<float> table(std::ssize(rows), std::ssize(shares_));
    for (Index n = 0; const Index i : rows) {
      given_->each(i, [&](Index k, double share) {
        table(n, k % most_columns) += static_cast<float>(share);
      });
      ++n;
    }
    return table;
  }

  void standardise(Matrix<float>& table) const {
    const StandardisedTargets standardised{ClassRows{table}, shares_, given_->samples()};
    std::vector<float> row(shares_.size());
    for (Index i = 0; i < table.rows(); ++i) {
      standardised.write(i, 1, row.data());
      std::ranges::copy(row, &table(i, 0));
    }
  }

 private:
  static constexpr Index most_columns = 2000;

  const LabelShares* given_;
  std::vector<double> shares_;
};

/// Random labelled rows, one of each set of copies.
inline std::vector<Index> sample_rows(const LabelShares& given, const RowGroups& copies,
                                      std::uint64_t seed) {
  std::vector<Index> rows;
  std::vector<bool> taken(static_cast<std::size_t>(copies.size()));
  for (const Index i : given.labelled()) {
    auto seen = taken[static_cast<std::size_t>(copies.of(i))];
    if (!seen) rows.push_back(i);
    seen = true;
  }
  random_for(Stream::column_weights, seed, 0).shuffle(rows);
  rows.resize(std::min<std::size_t>(rows.size(), LabelledSample::most_rows));
  return rows;
}

/// Turns each similarity into its share of the gradient, and returns each row's total. `pulls` are
/// the centres' coefficients for a random sum of the classes.
CANDOR_NOINLINE inline std::vector<double> to_slopes(Matrix<float>& similarities,
                                                     const Matrix<float>& pulls) {
  std::vector<double> totals(static_cast<std::size_t>(pulls.rows()));
  for (Index i = 0; i < pulls.rows(); ++i) {
    for (Index c = 0; c < pulls.columns(); ++c) {
      float& value = similarities(i, c);
      const float distance = -std::log(std::max(value, 1e-30F));
      // The kernel has a corner at its centre, which this rounds off.
      value *= pulls(i, c) / std::sqrt(distance * distance + 0.005F);
      VectorView{totals}[i] += value;
    }
  }
  return totals;
}

/// The root mean square of the model's slope along each column, up to one factor. This is the
/// diagonal of the average gradient outer product (Radhakrishnan et al. 2024).
template <class E>
std::vector<double> mean_slopes(const E& executor, const RidgeModel& model,
                                const Matrix<float>& points, Random& random) {
  const Matrix<float>& centres = model.basis().centres;
  Matrix<float> signs(points.rows(), model.coefficients().columns());
  std::generate_n(signs.data(), signs.rows() * signs.columns(),
                  [&] { return random.below(2) == 0 ? 1.0F : -1.0F; });
  Matrix<float> slopes(points.rows(), centres.rows());
  model.basis().expand(executor, points, slopes);
  const std::vector<double> totals = to_slopes(
      slopes, product_of(executor, signs,
                         model.coefficients().view().slice(0, centres.rows()).transposed()));
  const Matrix<float> toward = product_of(executor, slopes, centres);
  std::vector<double> roots(static_cast<std::size_t>(points.columns()));
  for (Index j = 0; j < points.columns(); ++j) {
    for (Index i = 0; i < points.rows(); ++i) {
      VectorView{roots}[j] =
          std::hypot(VectorView{roots}[j], toward(i, j) - VectorView{totals}[i] * points(i, j));
    }
  }
  return roots;
}

/// Whether the rows' errors have fallen by more than three standard errors.
CANDOR_NOINLINE inline bool clearly_lower(const std::vector<double>& errors,
                                          const std::vector<double>& before) {
  double gain = 0;
  double squares = 0;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    gain += before[i] - errors[i];
    squares += (before[i] - errors[i]) * (before[i] - errors[i]);
  }
  return gain > 3 * std::sqrt(squares - gain * gain / static_cast<double>(errors.size()));
}

/// A weight for each column, of at most 1. Each step multiplies it by the mean slope of a model on
/// half of the groups. A step is kept only if the other half is then predicted clearly better.
template <class E>
std::vector<double> learn_column_weights(const E& executor, const TrainingPoints& rows,
                                         const LabelShares& given, std::uint64_t seed) {
  constexpr int steps = 4;
  constexpr std::size_t least_rows = 30;
  std::vector<double> best(static_cast<std::size_t>(rows.points.columns()), 1);
  std::array<std::vector<Index>, 2> halves;
  for (const Index i : sample_rows(given, rows.copies, seed)) {
    VectorView{halves}[random_for(Stream::column_weights, seed, rows.groups.of(i), 1).below(2)]
        .push_back(i);
  }
  if (best.size() < 2 || std::min(halves[0].size(), halves[1].size()) < least_rows) return best;
  const SampleTargets targets{given};
  const LabelledSample training{rows_at(executor, rows.points, halves[0]), targets.of(halves[0])};
  LabelledSample validation{rows_at(executor, rows.points, halves[1]), targets.of(halves[1])};
  targets.standardise(validation.targets);

  Random random = random_for(Stream::column_weights, seed, 0, 2);
  std::vector<double> weights = best;
  std::vector<double> least;
  for (int step = 0;; ++step) {
    const LabelledSample sample = training.weighted(weights);
    const RidgeModel model = sample.predictor(executor, seed).fit(executor, sample.targets);
    Matrix<float> misses = model.scores(executor, validation.weighted(weights).points);
    add_multiple(misses, -1, validation.targets);
    std::vector<double> errors;
    errors.reserve(halves[1].size());
    for (Index i = 0; i < misses.rows(); ++i)
      errors.push_back(sum_of_squares(misses.view().slice(i, 1)));
    if (step == 0 || clearly_lower(errors, least))
      std::tie(best, least) = std::tie(weights, errors);
    if (step == steps || model.basis().is_linear()) return best;

    const std::vector<double> slopes = mean_slopes(executor, model, sample.points, random);
    for (std::size_t j = 0; j < weights.size(); ++j) weights[j] *= slopes[j];
    const double largest = std::ranges::max(weights);
    if (!(largest > 0)) return best;
    // No column goes altogether, so distinct rows stay distinct.
    for (double& weight : weights) weight = std::max(weight / largest, 1e-3);
  }
}

}  // namespace candor::detail
