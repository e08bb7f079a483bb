#pragma once

#include <cmath>
#include <string_view>

#include "candor/core/value_checks.hpp"
#include "candor/cuda/launch.cuh"

// A kernel cannot throw. It leaves the first bad value that it meets for the host to throw later.
namespace candor::detail {

struct Fault;

/// What an argument must be. The function and the texts, which are literals, belong to the host: a
/// kernel only passes them on.
struct Rule {
  void (*refuse)(const Fault&);
  std::string_view where{};
  std::string_view name{};
  Interval allowed{};
};

struct Fault {
  Rule rule;
  double value;
  Index row;
  /// -1 in a vector.
  Index column;
};

struct Status {
  unsigned raised;
  Fault fault;
};

/// A rule as a kernel applies it.
struct Check {
  Status* status;
  Rule rule;

  __device__ void report(double value, Index row, Index column = -1) const {
    if (atomicExch(&status->raised, 1U) == 0) status->fault = {rule, value, row, column};
  }

  /// Reports a value outside the rule's interval.
  __device__ bool passes(double value, Index row, Index column = -1) const {
    if (rule.allowed.contains(value)) return true;
    report(value, row, column);
    return false;
  }

  /// For an `index_rule`: `value`, or -1 if it has to be reported.
  template <class T>
  [[nodiscard]] __device__ Index index(T value, Index row, Index column = -1) const {
    if (is_index(value, static_cast<Index>(rule.allowed.high))) return static_cast<Index>(value);
    report(static_cast<double>(value), row, column);
    return -1;
  }
};

/// Calls `fail(value, place...)`, with the value in the type that prints it as the user wrote it.
template <class Fail>
void with_parts_of(const Fault& fault, Fail fail) {
  const auto with_place = [&](auto value) {
    if (fault.column < 0) fail(value, fault.row);
    fail(value, fault.row, fault.column);
  };
  const double x = fault.value;
  if (std::abs(x) < 0x1p53 && x == std::trunc(x)) with_place(static_cast<Index>(x));
  if (std::abs(x) < 0x1p127 && x == static_cast<double>(static_cast<float>(x))) {
    with_place(static_cast<float>(x));
  }
  with_place(x);
}

inline Rule value_rule(std::string_view where, std::string_view name, Interval allowed) {
  const auto refuse = [](const Fault& fault) {
    with_parts_of(fault, [&rule = fault.rule](auto value, auto... place) {
      fail_value(rule.where, rule.name, value, rule.allowed, place...);
    });
  };
  return {refuse, where, name, allowed};
}

inline Rule index_rule(std::string_view where, std::string_view name, Index count) {
  const auto refuse = [](const Fault& fault) {
    with_parts_of(fault, [&rule = fault.rule](auto value, auto... place) {
      fail_index(rule.where, rule.name, value, static_cast<Index>(rule.allowed.high), place...);
    });
  };
  return {refuse, where, name, {'[', 0, static_cast<double>(count), ')'}};
}

/// The value to report is the number of classes.
inline void refuse_empty_set(const Fault& fault) {
  fail_empty_set(fault.rule.where, fault.row, static_cast<Index>(fault.value));
}

}  // namespace candor::detail
