#pragma once

#include <string_view>

#include "candor/core/evaluation.hpp"
#include "candor/core/sparse_rows.hpp"
#include "candor/core/value_checks.hpp"

// Everything that `evaluate` refuses, for every loss, before it writes anything.
namespace candor::detail {

inline constexpr std::string_view evaluating = "evaluate";

/// The weight that the supervision itself gives a row.
template <class S, class Options>
constexpr double sample_weight(const S& supervision, const Options& options, Index row) {
  if constexpr (Has<S, Field::labels>) {
    const auto ignored = options.ignore_label;
    if (ignored && static_cast<double>(supervision.labels[row]) == static_cast<double>(*ignored)) {
      return 0;
    }
  }
  if constexpr (Has<S, Field::weights>) {
    return static_cast<double>(supervision.weights[row]);
  } else {
    return 1;
  }
}

/// For a `Mixup`, or a supervision with one. Its partners' values are not read.
template <class E>
void check_mixup(const E& executor, std::string_view where, const auto& mixup, Index rows) {
  check_space<E>(mixup.partners);
  check_size(where, "partners", mixup.partners, rows);
  checked(where, "mu", mixup.mu, unit_interval);
  if (!given(mixup.current_mu)) return;
  check_size(where, "current_mu", mixup.current_mu, 1);
  if constexpr (OnHost<E>) {
    check_values(where, "current_mu", mixup.current_mu, unit_interval);
  } else {
    check_entries(executor, where, "current_mu", mixup.current_mu, unit_interval);
  }
}

template <class E, class S, class Options>
void check_supervision_shapes(const E& executor, const S& supervision, Shape shape,
                              const Options& options) {
  const auto check_vector = [&](std::string_view name, auto view, Index size) {
    check_space<E>(view);
    check_size(evaluating, name, view, size);
  };
  const auto check_matrix = [&](std::string_view name, auto view) {
    check_space<E>(view);
    check_shape(evaluating, name, view, shape);
  };
  if constexpr (Has<S, Field::weights>) check_vector("weights", supervision.weights, shape.rows);
  if constexpr (Has<S, Field::labels>) {
    check_vector("labels", supervision.labels, shape.rows);
  } else if (options.ignore_label) {
    fail(evaluating, "ignore_label is set, but there are no labels: give such rows the weight 0");
  }
  if constexpr (HasDense<S, Field::targets>) check_matrix("targets", supervision.targets);
  if constexpr (Has<S, Field::prior>) check_matrix("prior", supervision.prior);
  if constexpr (HasDense<S, Field::candidates>) check_matrix("candidates", supervision.candidates);
  if constexpr (Has<S, Field::class_totals>) {
    if (shape.rows > 0) check_vector("class_totals", supervision.class_totals, shape.columns);
  }
  if constexpr (Has<S, Field::mixup>) check_mixup(executor, evaluating, supervision, shape.rows);
}

[[noreturn]] inline void fail_no_class_totals() { fail(evaluating, "class_totals are all 0"); }

[[noreturn]] inline void fail_masked(Index row, Index column) {
  fail_outside("Sparse", "logits", -infinity,
               "finite: a row with a masked class has no length to normalize by", row, column);
}

/// On a device, the kernels that read these values check them.
template <class E, class S, class Options>
void check_supervision_values(const E& executor, const S& supervision, Shape shape,
                              const Options& options) {
  if (shape.rows == 0) return;
  check_values(evaluating, "class_weights", options.class_weights, non_negative);
  if constexpr (Has<S, Field::weights>) {
    check_values(evaluating, "weights", supervision.weights, non_negative);
  }
  const auto ignored = [&](Index row) { return sample_weight(supervision, options, row) == 0; };
  if constexpr (Has<S, Field::labels>) {
    check_indices(evaluating, "labels", supervision.labels, shape.columns, ignored);
  }
  if constexpr (HasDense<S, Field::targets>) {
    check_entries(executor, evaluating, "targets", supervision.targets, non_negative, 0, ignored);
  }
  if constexpr (Has<S, Field::prior>) {
    check_entries(executor, evaluating, "prior", supervision.prior, non_negative, 0, ignored);
  }
  if constexpr (HasDense<S, Field::candidates>) {
    check_candidates(evaluating, supervision.candidates, ignored);
  }
  if constexpr (Has<S, Field::class_totals>) {
    check_values(evaluating, "class_totals", supervision.class_totals, non_negative);
    if (all_zero(supervision.class_totals)) fail_no_class_totals();
  }
  if constexpr (Has<S, Field::mixup>) {
    check_indices(evaluating, "partners", supervision.partners, shape.rows);
  }
}

template <class T, class Space>
void check_options(const EvaluateOptions<T, Space>& options, Shape shape) {
  checked(evaluating, "loss_scale", options.loss_scale, positive);
  if (options.divisor) {
    checked(evaluating, "divisor", *options.divisor, positive);
    if (options.reduction != Reduction::mean) fail(evaluating, "a divisor needs Reduction::mean");
  }
  if (given(options.class_weights) && shape.rows > 0) {
    check_size(evaluating, "class_weights", options.class_weights, shape.columns);
  }
  // Its values go unchecked: an upstream gradient that has overflowed must flow on.
  if (given(options.gradient_scale)) {
    check_size(evaluating, "gradient_scale", options.gradient_scale, shape.rows);
  }
  if (given(options.row_values) || options.reduction == Reduction::none) {
    check_size(evaluating, "row_values", options.row_values, shape.rows);
  }
}

}  // namespace candor::detail
