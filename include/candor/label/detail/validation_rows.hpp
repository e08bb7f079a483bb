#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/schedule.hpp"
#include "candor/estimation/detail/pool_fitter.hpp"
#include "candor/estimation/label_shares.hpp"
#include "candor/estimation/row_groups.hpp"
#include "candor/estimation/weighed_evidence.hpp"

namespace candor::detail {

/// Rows in rising order.
struct SortedRows {
  VectorView<const Index> rows;

  [[nodiscard]] constexpr bool contains(Index row) const {
    // Without branches, since a batch's rows come in random order.
    Index first = 0;
    for (Index size = rows.size(); size > 1; size -= size / 2)
      first += rows[first + size / 2] <= row ? size / 2 : 0;
    return !rows.empty() && rows[first] == row;
  }
};

/// Labelled rows that a network is not trained on, so that their labels show how much it helps.
/// The last quarter of training gets them back, and the measure stays as it was before that.
template <class Space>
class ValidationRows {
 public:
  ValidationRows() = default;

  /// Whole groups, until they have 15% of the labelled rows or 1,000, but never twice that. Those
  /// of the `record`'s checks come first. Other verified rows are worth too much to withhold.
  ValidationRows(const LabelShares& given, const RowGroups& groups, std::uint64_t seed,
                 const Matrix<float>& held_out, const EvidenceRecord& record = {}) {
    const auto wanted = std::min<std::size_t>(given.labelled().size() * 15 / 100, 1000);
    std::vector<bool> taken(static_cast<std::size_t>(groups.size()));
    const auto take = [&](Index g, bool with_verified) {
      if (rows_.size() >= wanted || taken[static_cast<std::size_t>(g)]) return;
      taken[static_cast<std::size_t>(g)] = true;
      const std::size_t before = rows_.size();
      std::ranges::copy_if(groups[g], std::back_inserter(rows_), [&](Index i) {
        return is_verified(record.verified, i) ? with_verified : given.is_labelled(i);
      });
      if (rows_.size() > 2 * wanted) rows_.resize(before);
    };
    for (const CheckedRow& check : record.checks) take(groups.of(check.row), true);
    for (const Index g : groups.shuffled(random_for(Stream::validation_rows, seed, 0)))
      take(g, false);
    std::ranges::sort(rows_);
    predicted_.resize(std::ssize(rows_), held_out.columns());
    for (float* next = predicted_.data(); const Index i : rows_)
      next = std::copy_n(&held_out(i, 0), held_out.columns(), next);
  }

  [[nodiscard]] const VectorIn<Space, Index>& rows() const { return rows_; }

  [[nodiscard]] bool are_withheld() const { return withheld_; }

  /// Those that get no target now.
  [[nodiscard]] SortedRows withheld() const {
    return {{rows_.data(), withheld_ ? std::ssize(rows_) : 0}};
  }

  /// Whether the network's predictions are still those that they start as.
  template <class E>
  [[nodiscard]] bool unobserved(const E& executor, TableView<E> held_out) const {
    return predicted_.rows() > 0 &&
           in_space<Host>(executor, predicted_) ==
               in_space<Host>(executor, rows_at(executor, held_out, rows_));
  }

  template <class E>
  void begin_epoch(const E& executor, Progress progress, TableView<E> predicted) {
    if (withheld_) predicted_ = rows_at(executor, predicted, rows_);
    withheld_ = withheld_ && progress.epoch < 3 * progress.epochs / 4;
  }

  /// The powers of `held_out` and of the network's probabilities under whose product these rows'
  /// labels are likeliest. Few rows say little, so they are drawn toward 1 - `expected` and
  /// `expected`. Both tables have a row for each sample, and these `columns`.
  template <class E>
  [[nodiscard]] std::vector<double> weights(const E& executor, TableView<E> held_out,
                                            TableView<E> likelihood, double expected,
                                            Columns columns = {}) const {
    constexpr double deviation = 0.3;
    // In nats.
    constexpr double clear_gain = 2;
    const std::vector<double> ones(static_cast<std::size_t>(columns.classes(held_out)), 1);
    Matrix<std::int32_t, Space> lists;
    if (columns.listed()) {
      const auto& all = columns.lists;
      lists = rows_at(executor,
                      MatrixView<const std::int32_t, Space>{all.data(), all.rows(), all.columns()},
                      rows_);
      columns.lists = local(lists);
    }
    const Table<E> alone = logarithms(executor, rows_at(executor, held_out, rows_), 1e-12, columns);
    const Table<E> network = logarithms(executor, predicted_, 1e-12, columns);
    const Table<E> chances = rows_at(executor, likelihood, rows_);
    PoolFitter fitter{executor, {alone, network}, ones, columns};
    fitter.belief.offset_deviation = 0;
    const auto fit = [&](const std::vector<double>& means, const std::vector<double>& deviations) {
      fitter.belief.mean.weights = means;
      fitter.belief.weight_deviations = deviations;
      Pool pool = fitter.belief.mean;
      const double value = fitter.improve(executor, chances, pool);
      return std::pair{pool.weights, value};
    };
    auto [both, of_both] = fit({1 - expected, expected}, {deviation, deviation});
    // A network whose logits are mostly noise needs a small power by itself. Any weight that chance
    // gave it would drown a classifier that is weak but right.
    const bool mostly_noise = fit({0, 1}, {0, 1}).first[1] < 1.0 / 3;
    if (both[1] == 0 || (mostly_noise && of_both < fit({1, 0}, {0, 0}).second + clear_gain)) {
      return {1, 0};
    }
    return both;
  }

  void save(CheckpointWriter& out) const {
    out.write("validation/rows", rows_);
    out.write("validation/predicted", predicted_);
    out.write("validation/withheld", Index{withheld_ ? 1 : 0});
  }

  void load(CheckpointReader& in, Index samples, Index width) {
    // A network of format 1 has seen every label.
    std::vector<Index> rows;
    Matrix<float> predicted(0, width);
    if (in.has("validation/rows")) {
      rows = in.read<std::vector<Index>>("validation/rows", among(0, samples));
      if (!std::ranges::is_sorted(rows)) in.refuse("validation/rows", "are out of order");
      predicted = read_shaped<Matrix<float>>(in, "validation/predicted", {std::ssize(rows), width},
                                             within(rounded_probability));
      in.assign(withheld_, in.read<Index>("validation/withheld", among(0, 2)) == 1);
    }
    in.assign(rows_, std::move(rows));
    in.assign(predicted_, std::move(predicted));
  }

  static auto state(auto& self) { return std::tie(self.rows_, self.predicted_, self.withheld_); }

 private:
  VectorIn<Space, Index> rows_;
  /// The network's averaged probabilities for them, while it had not been trained on them.
  Matrix<float, Space> predicted_;
  bool withheld_ = true;
};

}  // namespace candor::detail
