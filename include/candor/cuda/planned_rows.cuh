#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "candor/cuda/checks.cuh"
#include "candor/cuda/plan.cuh"
#include "candor/cuda/result.cuh"
#include "candor/cuda/row_tasks.cuh"
#include "candor/loss/detail/planned_rows.hpp"

namespace candor::detail {

/// A loss on the host, and its copy on the device.
struct Residence {
  std::span<const std::byte> host;
  const std::byte* device = nullptr;

  /// Where the copy of `part` lies, if that is the loss or a part of it.
  template <class L>
  const L* find(const L& part) const {
    const auto* address = reinterpret_cast<const std::byte*>(&part);
    const std::less<> before;
    if (before(address, host.data()) || !before(address, host.data() + host.size())) return nullptr;
    return reinterpret_cast<const L*>(device + (address - host.data()));
  }
};

/// A kernel's way to its loss: the copy in device memory if there is one, and else its own.
template <class L>
struct HeldLoss {
  L own;
  const L* resident;

  __device__ const L* operator->() const { return resident != nullptr ? resident : &own; }
};

template <class S>
auto labels_in(const S& supervision) {
  if constexpr (Has<S, Field::labels>) {
    return local(supervision.labels);
  } else {
    return VectorView<const Index>{};
  }
}

/// Writes a row's weight and partner, and gives its weight on both sides. A row with a bad weight
/// is ignored, and one with a bad partner is its own.
template <class S, class T>
struct WeighRow {
  S supervision;
  EvaluateOptions<T, Device> options;
  Check of_weights;
  Check of_partners;
  T* weights;
  Index* partners;

  __device__ double operator()(Index row) const {
    const T own = weights[row] = weight(row);
    if constexpr (Has<S, Field::mixup>) {
      const Index partner = of_partners.index(supervision.partners[row], row);
      partners[row] = partner < 0 ? row : partner;
      const double mu = mu_in_force(supervision.mu, supervision.current_mu);
      return mu * static_cast<double>(own) + (1 - mu) * static_cast<double>(weight(partners[row]));
    } else {
      return static_cast<double>(own);
    }
  }

  [[nodiscard]] __device__ T weight(Index row) const {
    if (!of_weights.passes(sample_weight(supervision, options, row), row)) return 0;
    const double product = row_weight(supervision, options, row);
    // A bad target is to blame, and the row must count for that to be reported.
    return product >= 0 ? static_cast<T>(product) : T{1};
  }
};

/// As `PlannedRows`. Unless all weights are 1 and there is no mixup, a small launch comes first,
/// since no row's gradient can be written before the weights' total is known.
template <class T, class Label, class Kept>
class DevicePlannedRows {
 public:
  using Terms = typename Kept::Terms;

  template <class E, class S>
  DevicePlannedRows(const E& executor, const std::shared_ptr<StreamContext>& context,
                    const S& supervision, Shape shape, const EvaluateOptions<T, Device>& options)
      : context_{context.get()},
        result_{context, terms_of},
        weights_{context_->workspace(), shape.rows},
        partners_{context_->workspace(), Has<S, Field::mixup> ? shape.rows : 0},
        total_weight_{context_->workspace(), 1},
        partial_{context_->workspace(), max_blocks} {
    const auto check = [&](Rule rule) { return context_->check(rule); };
    batch_.options = options;
    batch_.labels = labels_in(supervision);
    batch_.of_labels = check(index_rule(evaluating, "labels", shape.columns));
    batch_.of_targets = check(value_rule(evaluating, "targets", non_negative));
    batch_.of_prior = check(value_rule(evaluating, "prior", non_negative));
    batch_.of_candidates = check(value_rule(evaluating, "candidates", non_negative));
    batch_.of_empty_sets = check({refuse_empty_set, evaluating});
    batch_.of_masks = check({refuse_mask});
    batch_.of_total = check({refuse_total, {}, {}, sums_of_weights<T>});
    batch_.fold_grid = {partial_.data(), context_->ticket()};
    batch_.result = result_.slot();
    if constexpr (Has<S, Field::mixup>) {
      batch_.partners = partners_.data();
      batch_.mu = supervision.mu;
      batch_.current_mu = local(supervision.current_mu);
    }
    if (shape.rows == 0 || !(Has<S, Field::mixup> || is_weighted<S>(options))) return;
    check_entries(executor, evaluating, "class_weights", options.class_weights, non_negative);
    weigh(supervision, shape);
  }

  void refuse_masked(const auto& /*logits*/) { batch_.refuses_masks = true; }

  template <class Z, class Kernel>
  void for_each_row(MatrixView<const Z, Device> logits, const Kernel& kernel) const {
    launch_rows<Z>(*context_, shape_of(logits), Planned<Kernel>{batch_, kernel});
  }

  template <bool InLogs = false, class Z, class Kernel>
  void sum_columns(MatrixView<const Z, Device> logits, const Kernel& kernel,
                   VectorView<T, Device> output) const {
    using Sum = std::conditional_t<InLogs, ColumnSumInLogs, ColumnSum>;
    launch_columns<Z, Sum>(*context_, shape_of(logits), Planned<Kernel>{batch_, kernel},
                           local(output));
  }

  [[nodiscard]] DeviceResult<Terms> result() { return std::move(result_); }

 private:
  template <class Kernel>
  using Planned = PlannedKernel<T, Label, Kept, Kernel>;

  static Terms terms_of(const RowTotals& totals) {
    return Kept::terms([&](std::size_t s) { return totals.statistics[s]; });
  }

  static void refuse_mask(const Fault& fault) { fail_masked(fault.row, fault.column); }

  static void refuse_total(const Fault& fault) { check_total_weight<T>(fault.value); }

  template <class S>
  void weigh(const S& supervision, Shape shape) {
    const WeighRow<S, T> weigh_row{supervision,
                                   batch_.options,
                                   context_->check(value_rule(evaluating, "weights", non_negative)),
                                   context_->check(index_rule(evaluating, "partners", shape.rows)),
                                   weights_.data(),
                                   partners_.data()};
    reduce_indices(*context_, shape.rows, 0.0, weigh_row, Add{}, total_weight_.data());
    batch_.weights = weights_.data();
    batch_.total_weight = total_weight_.data();
  }

  StreamContext* context_;
  DeviceResult<Terms> result_;
  Scratch<T, Device> weights_;
  Scratch<Index, Device> partners_;
  Scratch<double, Device> total_weight_;
  Scratch<RowTotals, Device> partial_;
  DeviceBatch<T, Label> batch_{};
};

}  // namespace candor::detail
