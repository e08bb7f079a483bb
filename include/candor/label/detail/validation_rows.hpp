#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/schedule.hpp"
#include "candor/estimation/label_shares.hpp"
#include "candor/estimation/pool.hpp"
#include "candor/estimation/row_groups.hpp"

namespace candor::detail {

/// Labelled rows that a network is not trained on, so that their labels show how much it helps.
/// The last quarter of training gets them back, and the measure stays as it was before that.
class ValidationRows {
 public:
  /// Whole groups, until they have 15% of the labelled rows or 1,000, but never twice that.
  ValidationRows(const LabelShares& given, const RowGroups& groups, std::uint64_t seed,
                 const Matrix<float>& held_out) {
    const auto wanted = std::min<std::size_t>(given.labelled().size() * 15 / 100, 1000);
    for (const Index g : groups.shuffled(random_for(Stream::validation_rows, seed, 0))) {
      if (rows_.size() >= wanted) break;
      const std::size_t before = rows_.size();
      std::ranges::copy_if(groups[g], std::back_inserter(rows_),
                           [&](Index i) { return given.is_labelled(i); });
      if (rows_.size() > 2 * wanted) rows_.resize(before);
    }
    std::ranges::sort(rows_);
    predicted_ = rows_at(held_out, rows_);
  }

  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }

  [[nodiscard]] bool withholds(Index sample) const {
    return withheld_ && std::ranges::binary_search(rows_, sample);
  }

  /// Whether the network's predictions are still those that they start as.
  [[nodiscard]] bool unobserved(const Matrix<float>& held_out) const {
    return !rows_.empty() && predicted_ == rows_at(held_out, rows_);
  }

  void begin_epoch(Progress progress, const Matrix<float>& predicted) {
    if (withheld_) predicted_ = rows_at(predicted, rows_);
    withheld_ = withheld_ && progress.epoch < 3 * progress.epochs / 4;
  }

  /// The powers of `held_out` and of the network's probabilities under whose product these rows'
  /// labels are likeliest. Few rows say little, so they are drawn toward 1 - `expected` and
  /// `expected`. Both tables are N x K.
  template <class E>
  [[nodiscard]] std::vector<double> weights(const E& executor, MatrixView<const float> held_out,
                                            MatrixView<const float> likelihood,
                                            double expected) const {
    constexpr double deviation = 0.3;
    // In nats.
    constexpr double clear_gain = 2;
    const std::vector<double> ones(static_cast<std::size_t>(held_out.columns()), 1);
    std::array tables{rows_at(held_out, rows_), predicted_};
    for (Matrix<float>& table : tables) write_log_ratios(executor, table, ones, 1e-12, table);
    const Matrix<float> chances = rows_at(likelihood, rows_);
    PoolFitter fitter{{tables[0], tables[1]}, ones};
    fitter.belief.offset_deviation = 0;
    const auto fit = [&](const std::vector<double>& means, const std::vector<double>& deviations) {
      fitter.belief.mean.weights = means;
      fitter.belief.weight_deviations = deviations;
      Pool pool = fitter.belief.mean;
      const double value = fitter.improve(executor, chances, pool);
      return std::pair{pool.weights, value};
    };
    auto [both, together] = fit({1 - expected, expected}, {deviation, deviation});
    // A network whose logits are mostly noise needs a small power by itself. Any weight that chance
    // gave it would drown a classifier that is weak but right.
    const bool mostly_noise = fit({0, 1}, {0, 1}).first[1] < 1.0 / 3;
    if (both[1] == 0 || (mostly_noise && together < fit({1, 0}, {0, 0}).second + clear_gain)) {
      return {1, 0};
    }
    return both;
  }

  void save(CheckpointWriter& out) const {
    out.write("validation/rows", rows_);
    out.write("validation/predicted", predicted_);
    out.write("validation/withheld", Index{withheld_ ? 1 : 0});
  }

  void load(CheckpointReader& in, Index samples, Index classes) {
    // A network of format 1 has seen every label.
    std::vector<Index> rows;
    Matrix<float> predicted(0, classes);
    if (in.has("validation/rows")) {
      rows = in.read<std::vector<Index>>("validation/rows", among(0, samples));
      if (!std::ranges::is_sorted(rows)) in.refuse("validation/rows", "are out of order");
      predicted = read_shaped<Matrix<float>>(
          in, "validation/predicted", {std::ssize(rows), classes}, within(rounded_probability));
      in.assign(withheld_, in.read<Index>("validation/withheld", among(0, 2)) == 1);
    }
    in.assign(rows_, std::move(rows));
    in.assign(predicted_, std::move(predicted));
  }

 private:
  std::vector<Index> rows_;
  /// The network's averaged probabilities for them, while it had not been trained on them.
  Matrix<float> predicted_;
  bool withheld_ = true;
};

}  // namespace candor::detail
