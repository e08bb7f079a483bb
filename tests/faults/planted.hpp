#pragma once

#include <cstdlib>
#include <type_traits>

/// The fault that is switched on, or 0.
inline const long active_fault = [] {
  const char* number = std::getenv("CANDOR_FAULT");  // NOLINT(concurrency-mt-unsafe)
  return number != nullptr ? std::strtol(number, nullptr, 10) : 0;
}();

/// `value`, but under this fault a tenth larger, or one larger if it is whole.
template <class T>
constexpr T planted(long fault, T value) {
  if (std::is_constant_evaluated() || fault != active_fault) return value;
  if constexpr (std::is_integral_v<T>) {
    return value + 1;
  } else {
    return static_cast<T>(1.1 * value);
  }
}
