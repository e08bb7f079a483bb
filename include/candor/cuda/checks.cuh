#pragma once

#include <string_view>
#include <type_traits>

#include "candor/cuda/loops.cuh"
#include "candor/loss/detail/check_evaluation.hpp"

// The checks of core/value_checks.hpp, as launches.
namespace candor::detail {

template <class T>
void queue_value_check(StreamContext& context, Rule rule, MatrixView<const T> values,
                       double rounding, bool is_vector) {
  const Check check = context.check(rule);
  Interval allowed = rule.allowed;
  allowed.high += rounding;
  each_cell(context, shape_of(values), [=] __device__(Index i, Index j) {
    const auto value = static_cast<double>(values(i, j));
    if (!allowed.contains(value)) check.report(value, i, is_vector ? -1 : j);
  });
}

/// Reports the number of columns for a row of zeros.
template <class T>
void queue_empty_row_check(StreamContext& context, Rule rule, MatrixView<const T> values) {
  const Check check = context.check(rule);
  each_in_warp(context, values.rows(), [=] __device__(Index i, int lane) {
    bool any = false;
    for (Index j = lane; j < values.columns(); j += warp_size) {
      any = any || static_cast<double>(values(i, j)) != 0;
    }
    if (__ballot_sync(whole_warp, any) == 0 && lane == 0) {
      check.report(static_cast<double>(values.columns()), i);
    }
  });
}

inline void refuse_logarithm(const Fault& fault) {
  fail_logarithm(fault.rule.where, static_cast<float>(fault.value), fault.row, fault.column);
}

template <class T>
void queue_logarithm_check(StreamContext& context, std::string_view where,
                           MatrixView<const T> values) {
  const Check check = context.check(own_rule(refuse_logarithm, where));
  each_cell(context, shape_of(values), [=] __device__(Index i, Index j) {
    const auto value = static_cast<double>(values(i, j));
    if (exceeds_logarithms(value)) check.report(value, i, j);
  });
}

template <class T>
void queue_indices(StreamContext& context, Rule rule, VectorView<const T> values, Index* indices) {
  const Check check = context.check(rule);
  each_index(context, values.size(),
             [=] __device__(Index i) { indices[i] = check.index(values[i], i); });
}

}  // namespace candor::detail
