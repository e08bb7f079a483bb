#pragma once

#include <string_view>
#include <type_traits>

#include "candor/cuda/loops.cuh"
#include "candor/loss/detail/check_evaluation.hpp"

// The checks of core/value_checks.hpp, as launches.
namespace candor::detail {

template <class E, class View>
  requires(!OnHost<E>)
void check_entries(const E& executor, std::string_view where, std::string_view name, View values,
                   Interval allowed, double rounding = 0) {
  check_space<E>(values);
  const Check check = executor.context().check(value_rule(where, name, allowed));
  const auto cells = as_matrix(values);
  allowed.high += rounding;
  each_cell(executor.context(), shape_of(cells), [=] __device__(Index i, Index j) {
    const auto value = static_cast<double>(cells(i, j));
    if (!allowed.contains(value)) check.report(value, i, VectorLike<View> ? -1 : j);
  });
}

inline void refuse_logarithm(const Fault& fault) {
  fail_logarithm(fault.rule.where, static_cast<float>(fault.value), fault.row, fault.column);
}

template <class E, class T>
void check_log_probabilities(const E& executor, std::string_view where,
                             MatrixView<const T, Device> values) {
  const Check check = executor.context().check({refuse_logarithm, where});
  each_cell(executor.context(), shape_of(values), [=] __device__(Index i, Index j) {
    const auto value = static_cast<double>(values(i, j));
    if (exceeds_logarithms(value)) check.report(value, i, j);
  });
}

/// It reports the number of columns.
template <class T>
void check_no_row_is_zero(StreamContext& context, Rule rule, MatrixView<const T, Device> values) {
  const Check check = context.check(rule);
  each_in_warp(context, values.rows(), [=] __device__(Index i, Warp /*warp*/) {
    bool any = false;
    Warp::each(values.columns(),
               [&](Index j) { any = any || static_cast<double>(values(i, j)) != 0; });
    if (Warp::first(any) < 0 && Warp::leads())
      check.report(static_cast<double>(values.columns()), i);
  });
}

template <class E, class T>
void check_mask(const E& executor, std::string_view where, MatrixView<const T, Device> mask) {
  if constexpr (!std::is_unsigned_v<T>)
    check_entries(executor, where, "candidates", mask, non_negative);
  check_no_row_is_zero(executor.context(), {refuse_empty_set, where}, mask);
}

inline void refuse_class_totals(const Fault& /*fault*/) { fail_no_class_totals(); }

template <class E, class T>
void check_class_totals(const E& executor, VectorView<const T, Device> totals) {
  check_entries(executor, evaluating, "class_totals", totals, non_negative);
  check_no_row_is_zero(executor.context(), {refuse_class_totals}, as_column(totals).transposed());
}

/// A bad one becomes -1.
template <class E, class T>
Scratch<Index, Device> checked_indices(const E& executor, std::string_view where,
                                       std::string_view name, VectorView<const T, Device> values,
                                       Index count) {
  const Check check = executor.context().check(index_rule(where, name, count));
  auto memory = executor.template scratch<Index>(values.size());
  Index* indices = memory.data();
  executor.for_each(values.size(),
                    [=] __device__(Index i) { indices[i] = check.index(values[i], i); });
  return memory;
}

/// A batch's ids as a kernel reads them: a bad one is reported, and comes out as -1.
struct BatchIds {
  VectorView<const Index> ids;
  Check check;

  [[nodiscard]] constexpr Index size() const { return ids.size(); }
  __device__ Index operator[](Index row) const { return check.index(ids[row], row); }
};

}  // namespace candor::detail
