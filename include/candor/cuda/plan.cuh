#pragma once

#include <array>
#include <cstddef>
#include <limits>

#include "candor/cuda/context.cuh"
#include "candor/cuda/row.cuh"
#include "candor/loss/detail/row_plan.hpp"

// What a loss's kernel does on a device around the formula: it checks each row as it reads it, and
// adds up the result in the same launch.
namespace candor::detail {

struct MergeRowTotals {
  __device__ static RowTotals neutral() { return {{}, 0, 0, 0, std::numeric_limits<Index>::max()}; }

  __device__ RowTotals operator()(RowTotals a, const RowTotals& b) const {
    unrolled<std::tuple_size_v<decltype(a.statistics)>>(
        [&](auto s) { a.statistics[s] += b.statistics[s]; });
    return {a.statistics, a.weight + b.weight, a.count + b.count,
            a.non_finite_rows + b.non_finite_rows,
            std::min(a.first_non_finite_row, b.first_non_finite_row)};
  }
};

/// All that a kernel is told of a batch but its matrices.
template <class T, class Label>
struct DeviceBatch {
  EvaluateOptions<T, Device> options;
  /// Empty if there are none.
  VectorView<const Label> labels;
  /// Each `row_weight` and their total, or null if all are 1.
  const T* weights = nullptr;
  const double* total_weight = nullptr;
  /// Checked already, or null without mixup.
  const Index* partners = nullptr;
  double mu = 1;
  VectorView<const double> current_mu;
  bool refuses_masks = false;

  Check of_labels;
  Check of_targets;
  Check of_prior;
  Check of_candidates;
  Check of_empty_sets;
  Check of_masks;

  GridFold<RowTotals> fold_grid;
  RowTotals* result = nullptr;
};

/// The `RowPlan` of one team.
template <class T, class Label, class Kept>
class TeamPlan : public RowPlan<T, TeamPlan<T, Label, Kept>> {
  static_assert(Kept::count <= std::tuple_size_v<decltype(RowTotals::statistics)>);

 public:
  using Real = Lanes<OneLane<T>>;

  __device__ TeamPlan(const DeviceBatch<T, Label>& batch, const Teams& teams)
      : batch_{batch}, classes_{teams.classes}, team_{teams.own()} {
    const double mu = mu_in_force(batch.mu, batch.current_mu);
    this->sides = batch.partners != nullptr ? 2 : 1;
    this->shares = {mu, 1 - mu};
    this->gradient_scale = local(batch.options.gradient_scale);
    this->total_weight =
        batch.total_weight != nullptr ? *batch.total_weight : static_cast<double>(teams.rows);
    this->gradient_divisor = divisor() / batch.options.loss_scale;
    if (thread_in_block() % teams.width() == 0) totals() = MergeRowTotals::neutral();
  }

  template <class Row>
  __device__ void begin_row(const Row& row) {
    own_ = row.exists() ? read(row.index(), row.leads()) : Side{};
    other_ = row.exists() && this->sides == 2 ? read(batch_.partners[row.index()], false) : Side{};
    value_ = {};
  }

  [[nodiscard]] __device__ Real label(const auto& /*row*/, Index side) const {
    return side == 0 ? own_.label : other_.label;
  }
  [[nodiscard]] __device__ Real weight(const auto& /*row*/, Index side) const {
    return side == 0 ? own_.weight : other_.weight;
  }
  [[nodiscard]] __device__ const Index* order(Index side) const {
    return side == 0 ? nullptr : batch_.partners;
  }

  template <class Row>
  __device__ void inspect(const Row& row, const Logits<Row>& logits) const {
    if (!batch_.refuses_masks || !(logits.peak < infinity).raw || row_weight() == 0) return;
    row.each([&](const auto& j) {
      if (j.inside && !logits.live(j).raw) batch_.of_masks.report(0, row.index(), j.column);
    });
  }

  /// A partner's supervision is checked with the partner's own row.
  template <class Row, class Array>
  __device__ void inspect(const Row& row, Field field, const Dense<Array>& dense,
                          Index side) const {
    if (side != 0) return;
    const Check& check = check_of(field);
    int column = -1;
    T wrong = 0;
    row.each([&](const auto& j) {
      const bool first = column < 0 && !(dense[j] >= 0 && dense[j] < infinity).raw;
      wrong = first ? dense[j].raw : wrong;
      column = first ? j.column : column;
    });
    if (column >= 0 && own_.weight > 0)
      check.report(static_cast<double>(wrong), row.index(), column);
    if (field != Field::candidates) return;
    const bool empty = (row.max([&](const auto& j) { return abs(dense[j]); }) == 0).raw;
    if (empty && own_.weight > 0 && row.leads()) batch_.of_empty_sets.report(classes_, row.index());
  }

  template <class Row>
  __device__ void record(const Row& row, Index side, const std::array<Real, Kept::count>& values) {
    if (!row.leads()) return;
    const auto own = static_cast<double>(weight(row, side).raw);
    value_.add(this->share(side), own, label(row, side).raw >= 0,
               static_cast<double>(values[0].raw));
    const double part = this->share(side) * own;
    unrolled<Kept::count>([&](auto s) {
      const auto value = static_cast<double>(values[s].raw);
      if (s < Kept::weighted && part > 0) totals().statistics[s] += part * value;
      if (s >= Kept::weighted && side == 0 && row_weight() > 0) totals().statistics[s] += value;
    });
    if (side + 1 == this->sides) end_row(row.index());
  }

  /// Called by every thread of the grid, after its last row.
  __device__ void write_result(const Teams& teams) const {
    const auto of_block = fold_block_values<RowTotals>(teams.per_block(), MergeRowTotals{});
    batch_.fold_grid(of_block, MergeRowTotals::neutral(), MergeRowTotals{}, [&](RowTotals all) {
      unrolled<Kept::weighted>([&](auto s) { all.statistics[s] /= divisor(); });
      *batch_.result = all;
    });
  }

 private:
  struct Side {
    T label = -1;
    T weight = 0;
  };

  [[nodiscard]] __device__ const Check& check_of(Field field) const {
    if (field == Field::targets) return batch_.of_targets;
    return field == Field::prior ? batch_.of_prior : batch_.of_candidates;
  }

  /// A row with a bad label is ignored.
  [[nodiscard]] __device__ Side read(Index row, bool reports) const {
    const T given = batch_.weights != nullptr ? batch_.weights[row] : T{1};
    if (batch_.labels.empty()) return {0, given};
    const Label label = batch_.labels[row];
    if (is_index(label, classes_)) return {static_cast<T>(label), given};
    if (reports && given > 0) batch_.of_labels.report(static_cast<double>(label), row);
    return {};
  }

  __device__ void end_row(Index row) const {
    RowTotals& sums = totals();
    sums.weight += row_weight();
    sums.count += row_weight() > 0 ? 1 : 0;
    if (!is_finite(Lanes<OneLane<double>>{value_.weighted}).raw) {
      ++sums.non_finite_rows;
      sums.first_non_finite_row = std::min(sums.first_non_finite_row, row);
    }
    const auto& options = batch_.options;
    if (given(options.row_values)) {
      options.row_values[row] = static_cast<T>(value_.under(options.reduction));
    }
  }

  [[nodiscard]] __device__ double row_weight() const {
    return this->share(0) * static_cast<double>(own_.weight) +
           this->share(1) * static_cast<double>(other_.weight);
  }

  [[nodiscard]] __device__ double divisor() const {
    return divisor_of(batch_.options, this->total_weight);
  }

  /// Only the team's first thread may use them.
  [[nodiscard]] __device__ RowTotals& totals() const { return block_values<RowTotals>()[team_]; }

  const DeviceBatch<T, Label>& batch_;
  int classes_;
  int team_;
  Side own_;
  Side other_;
  RowValue value_;
};

/// Gives a kernel its plan.
template <class T, class Label, class Kept, class Kernel>
struct PlannedKernel {
  static constexpr int arrays = Kernel::arrays;
  static constexpr bool runs_itself = true;

  DeviceBatch<T, Label> batch;
  Kernel kernel;

  template <class Loop>
  __device__ void run(const Teams& teams, Loop loop) const {
    TeamPlan<T, Label, Kept> plan{batch, teams};
    loop([&](auto& row, const auto&... add) {
      plan.begin_row(row);
      kernel(row, plan, add...);
    });
    if constexpr (Kernel::records) plan.write_result(teams);
  }
};

}  // namespace candor::detail
