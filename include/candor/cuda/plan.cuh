#pragma once

#include <array>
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
  Check of_total;

  GridFold<RowTotals> fold_grid;
  RowTotals* result = nullptr;
};

/// The `RowPlan` of one team.
template <class T, class Label, class Kept, class Team>
class TeamPlan : public RowPlan<T, TeamPlan<T, Label, Kept, Team>> {
  static_assert(Kept::count <= std::tuple_size_v<decltype(RowTotals::statistics)>);

 public:
  using Real = Lanes<OneLane<T>>;

  __device__ TeamPlan(const DeviceBatch<T, Label>& batch, const RowShape& shape)
      : batch_{batch}, classes_{shape.classes} {
    this->sides = batch.partners != nullptr ? 2 : 1;
    this->gradient_scale = local(batch.options.gradient_scale);
    if (Team::lane() == 0) totals() = MergeRowTotals::neutral();
    if (thread_in_block() == 0) {
      const double mu = mu_in_force(batch.mu, batch.current_mu);
      const double total =
          batch.total_weight != nullptr ? *batch.total_weight : static_cast<double>(shape.rows);
      static_cast<void>(batch.of_total.passes(total, 0));
      scales() = {{mu, 1 - mu}, total, divisor_of(batch.options, total) / batch.options.loss_scale};
    }
    __syncthreads();
  }

  /// Like the `totals` and the `value`, they lie in shared memory to leave the registers to the
  /// formula.
  [[nodiscard]] __device__ static RowScales& scales() {
    __shared__ RowScales of_block;
    return of_block;
  }

  template <class Row>
  __device__ void begin_row(const Row& row) {
    own_ = row.exists() ? read(row.index(), row.leads()) : Side{};
    if (row.leads()) value() = {};
  }

  [[nodiscard]] __device__ Real label(const auto& row, Index side) const {
    return (side == 0 ? own_ : partner(row)).label;
  }
  [[nodiscard]] __device__ Real weight(const auto& row, Index side) const {
    return (side == 0 ? own_ : partner(row)).weight;
  }
  [[nodiscard]] __device__ const Index* order(Index side) const {
    return side == 0 ? nullptr : batch_.partners;
  }

  template <class Row>
  __device__ void inspect(const Row& row, const Logits<Row>& logits) const {
    row.each([&](const auto& j) { forget(logits.z[j].raw); });
    if (!batch_.refuses_masks || !(logits.peak < infinity).raw || row_weight(row) == 0) return;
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
    value().add(this->share(side), own, label(row, side).raw >= 0,
                static_cast<double>(values[0].raw));
    const double part = this->share(side) * own;
    unrolled<Kept::count>([&](auto s) {
      const auto term = static_cast<double>(values[s].raw);
      if (s < Kept::weighted && part > 0) totals().statistics[s] += part * term;
      if (s >= Kept::weighted && side == 0 && row_weight(row) > 0) totals().statistics[s] += term;
    });
    if (side + 1 == this->sides) end_row(row);
  }

  /// Called by every thread of the grid, after its last row.
  __device__ void write_result() const {
    const auto of_block =
        fold_block_values<RowTotals, Team::threads>(Team::per_block, MergeRowTotals{});
    batch_.fold_grid.template fold<Team::threads>(
        of_block, MergeRowTotals::neutral(), MergeRowTotals{}, [&](RowTotals all) {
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

  /// It is read anew each time, and takes no registers in between.
  [[nodiscard]] __device__ Side partner(const auto& row) const {
    return row.exists() && this->sides == 2 ? read(batch_.partners[row.index()], false) : Side{};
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

  __device__ void end_row(const auto& row) const {
    RowTotals& sums = totals();
    sums.weight += row_weight(row);
    sums.count += row_weight(row) > 0 ? 1 : 0;
    if (!is_finite(Lanes<OneLane<double>>{value().weighted}).raw) {
      ++sums.non_finite_rows;
      sums.first_non_finite_row = std::min(sums.first_non_finite_row, row.index());
    }
    const auto& options = batch_.options;
    if (given(options.row_values)) {
      options.row_values[row.index()] = static_cast<T>(value().under(options.reduction));
    }
  }

  [[nodiscard]] __device__ double row_weight(const auto& row) const {
    return this->share(0) * static_cast<double>(own_.weight) +
           this->share(1) * static_cast<double>(partner(row).weight);
  }

  [[nodiscard]] __device__ double divisor() const {
    return divisor_of(batch_.options, scales().total_weight);
  }

  /// Only the team's first thread may use these two.
  [[nodiscard]] __device__ static RowValue& value() {
    return block_values<RowValue, Team::per_block>()[Team::team()];
  }
  [[nodiscard]] __device__ static RowTotals& totals() {
    return block_values<RowTotals, Team::threads>()[Team::team()];
  }

  const DeviceBatch<T, Label>& batch_;
  int classes_;
  Side own_;
};

/// Gives a kernel its plan.
template <class T, class Label, class Kept, class Kernel>
struct PlannedKernel {
  static constexpr int arrays = Kernel::arrays;
  static constexpr bool runs_itself = true;
  static constexpr bool is_light = is_light_kernel<Kernel>;

  DeviceBatch<T, Label> batch;
  Kernel kernel;

  template <class Row, class Loop>
  __device__ void run(const RowShape& shape, Loop loop) const {
    TeamPlan<T, Label, Kept, Row> plan{batch, shape};
    loop([&](auto& row, const auto&... add) {
      plan.begin_row(row);
      kernel(row, plan, add...);
    });
    if constexpr (Kernel::records) plan.write_result();
  }
};

}  // namespace candor::detail
