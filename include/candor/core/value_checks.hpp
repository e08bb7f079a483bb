#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "candor/core/checks.hpp"
#include "candor/core/scratch.hpp"
#include "candor/core/team.hpp"

// Checks on what a view holds. Those that take an executor have overloads in cuda/checks.cuh, which
// queue a kernel. Call them unqualified, so that the executor brings its own.
namespace candor::detail {

/// `place` is a row, or a row and a column.
template <class T, class... Place>
[[noreturn]] void fail_outside(std::string_view where, std::string_view name, T value,
                               std::string_view allowed, Place... place) {
  std::string entry{name};
  ((entry += '[' + std::to_string(place) + ']'), ...);
  fail(where, entry, " is ", value, ", but must be ", allowed);
}

template <class T, class... Place>
[[noreturn]] void fail_value(std::string_view where, std::string_view name, T value,
                             Interval allowed, Place... place) {
  fail_outside(where, name, value, "in " + allowed.text(), place...);
}

template <class T, class... Place>
[[noreturn]] void fail_index(std::string_view where, std::string_view name, T value, Index count,
                             Place... place) {
  fail_outside(where, name, value, "a whole number in [0, " + std::to_string(count) + ")",
               place...);
}

[[noreturn]] inline void fail_empty_set(std::string_view where, Index row, Index classes) {
  fail(where, "candidates[", row, "] is empty, but must hold 1 to ", classes,
       " classes (an unlabelled row has them all)");
}

/// Whether `value`, of any arithmetic type, is one of 0 ... count - 1.
template <class T>
constexpr bool is_index(T value, Index count) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::uint64_t>(value) < static_cast<std::uint64_t>(count);
  } else {
    const auto real = static_cast<double>(value);
    return real >= 0 && real < static_cast<double>(count) &&
           real == static_cast<double>(static_cast<Index>(real));
  }
}

template <class T>
bool all_indices(VectorView<const T> values, Index count) {
  Index wrong = 0;
  each_entry(values, [&](Index /*i*/, T value) { wrong += is_index(value, count) ? 0 : 1; });
  return wrong == 0;
}

inline constexpr auto no_row = [](Index /*row*/) { return false; };

template <class T, class Skip = decltype(no_row)>
void check_indices(std::string_view where, std::string_view name, VectorView<const T> values,
                   Index count, Skip skip = no_row) {
  if (all_indices(values, count)) return;
  for (Index i = 0; i < values.size(); ++i) {
    if (!is_index(values[i], count) && !skip(i)) {
      fail_index(where, name, values[i], count, i);
    }
  }
}

/// A copy of checked labels.
template <class T>
std::vector<std::int32_t> class_numbers(VectorView<const T> labels) {
  std::vector<std::int32_t> numbers(static_cast<std::size_t>(labels.size()));
  each_entry(labels,
             [&](Index i, T label) { VectorView{numbers}[i] = static_cast<std::int32_t>(label); });
  return numbers;
}

template <class T>
void check_values(std::string_view where, std::string_view name, VectorView<const T> values,
                  Interval allowed) {
  for (Index i = 0; i < values.size(); ++i) {
    if (!allowed.contains(static_cast<double>(values[i]))) {
      fail_value(where, name, values[i], allowed, i);
    }
  }
}

template <class T, class Skip = decltype(no_row)>
void check_values(std::string_view where, std::string_view name, MatrixView<const T> values,
                  Interval allowed, Skip skip = no_row) {
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < values.columns(); ++j) {
      if (!allowed.contains(static_cast<double>(values(i, j))) && !skip(i)) {
        fail_value(where, name, values(i, j), allowed, i, j);
      }
    }
  }
}

/// Every entry is finite, and in `allowed` or up to `rounding` above it; the interval includes its
/// finite ends. It scans with SIMD, and looks for the culprit one by one only if there is one.
template <OnHost E, class View, class Skip = decltype(no_row)>
void check_entries(const E& executor, std::string_view where, std::string_view name, View values,
                   Interval allowed, double rounding = 0, Skip skip = no_row) {
  check_space<E>(values);
  constexpr double largest = std::numeric_limits<ComputeType<Element<View>>>::max();
  const auto test = [low = allowed.low, high = std::min(allowed.high + rounding, largest)](auto x) {
    return x >= low && x <= high;
  };
  if (!executor.all_of(values, test)) check_values(where, name, values, allowed, skip);
}

/// How far above 1 a softmax may round.
inline constexpr double softmax_rounding = 1e-3;
inline constexpr Interval rounded_probability{'[', 0, 1 + softmax_rounding, ']'};

template <class E, class View>
void check_probabilities(const E& executor, std::string_view where, View probabilities) {
  checked_shape(where, "probabilities", probabilities);
  check_entries(executor, where, "probabilities", probabilities, unit_interval, softmax_rounding);
}

/// Whether `x` is too large for a log-probability. NaN is not.
constexpr auto exceeds_logarithms(auto x) { return x > softmax_rounding; }

template <class T>
[[noreturn]] void fail_logarithm(std::string_view where, T value, Index row, Index column) {
  fail_outside(where, "log_probabilities", value, "at most 0", row, column);
}

/// This catches probabilities or logits passed by mistake.
template <class E, class T>
void check_log_probabilities(const E& executor, std::string_view where, MatrixView<const T> log_p) {
  if (executor.all_of(log_p, [](auto x) { return !exceeds_logarithms(x); })) return;
  for (Index i = 0; i < log_p.rows(); ++i) {
    for (Index j = 0; j < log_p.columns(); ++j) {
      if (exceeds_logarithms(static_cast<double>(log_p(i, j))))
        fail_logarithm(where, log_p(i, j), i, j);
    }
  }
}

template <class E, class View, class LabelView>
void check_labelled_probabilities(const E& executor, std::string_view where, View probabilities,
                                  LabelView labels) {
  check_probabilities(executor, where, probabilities);
  check_space<E>(labels);
  check_size(where, "labels", labels, probabilities.rows());
  check_indices(where, "labels", labels, probabilities.columns());
}

template <class T>
bool all_zero(VectorView<const T> values) {
  if constexpr (sizeof(T) == 1) {
    using Word = std::uint64_t;
    constexpr Index size = sizeof(Word);
    if (values.stride() == 1 && values.size() >= size) {
      const auto word_at = [&](Index j) {
        Word word = 0;
        std::memcpy(&word, values.data() + j, size);
        return word;
      };
      Word bits = word_at(values.size() - size);
      for (Index j = 0; j + size < values.size(); j += size) bits |= word_at(j);
      return bits == 0;
    }
  }
  bool any = false;
  for (Index j = 0; j < values.size(); ++j) any |= values[j] != T{};
  return !any;
}

/// Every row of a candidate mask names a class.
template <class T, class Skip = decltype(no_row)>
void check_candidates(std::string_view where, MatrixView<const T> mask, Skip skip = no_row) {
  if constexpr (!std::is_unsigned_v<T>) check_values(where, "candidates", mask, non_negative, skip);
  for (Index i = 0; i < mask.rows(); ++i) {
    if (all_zero(mask.row(i)) && !skip(i)) fail_empty_set(where, i, mask.columns());
  }
}

template <class E, class T>
void check_mask(const E& /*executor*/, std::string_view where, MatrixView<const T> candidates) {
  check_candidates(where, candidates);
}

/// Whole numbers in [0, count) of any type and stride, as the plain array that a kernel takes for
/// an order of rows.
template <class E, class T>
Scratch<Index> checked_indices(const E& /*executor*/, std::string_view where, std::string_view name,
                               VectorView<const T> values, Index count) {
  check_indices(where, name, values, count);
  return index_array(values);
}

}  // namespace candor::detail
