#pragma once

#include <array>
#include <charconv>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "candor/core/config.hpp"

namespace candor {

/// Thrown for bad input, in every build type, before any output or state has changed.
/// The message names the function, the argument and what is wrong with it.
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

namespace detail {

template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::is_convertible_v<const Part&, std::string_view>) {
    text += part;
  } else if constexpr (std::is_integral_v<Part>) {
    text += std::to_string(part);
  } else {
    std::array<char, 32> digits{};
    const auto number = static_cast<ComputeType<Part>>(part);
    text.append(digits.data(), std::to_chars(digits.data(), &digits.back(), number).ptr);
  }
}

template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// Throws "where: parts...".
template <class... Parts>
[[noreturn]] CANDOR_NOINLINE void fail(std::string_view where, const Parts&... parts) {
  throw InvalidArgument{text_of(where, ": ", parts...)};
}

/// The values that an option may take. NaN lies in no interval.
struct Interval {
  char opening;
  double low;
  double high;
  char closing;

  [[nodiscard]] constexpr bool contains(double value) const {
    return (opening == '[' ? value >= low : value > low) &&
           (closing == ']' ? value <= high : value < high);
  }

  [[nodiscard]] std::string text() const {
    return text_of(std::string_view{&opening, 1}, low, ", ", high, std::string_view{&closing, 1});
  }
};

inline constexpr Interval positive{'(', 0, infinity, ')'};
inline constexpr Interval non_negative{'[', 0, infinity, ')'};
inline constexpr Interval finite{'(', -infinity, infinity, ')'};
inline constexpr Interval unit_interval{'[', 0, 1, ']'};
inline constexpr Interval positive_fraction{'(', 0, 1, ']'};

/// Returns `value` if it lies in `allowed`.
template <class Number>
Number checked(std::string_view where, std::string_view name, Number value, Interval allowed) {
  if (!allowed.contains(static_cast<double>(value))) {
    fail(where, name, " is ", value, ", but must be in ", allowed.text());
  }
  return value;
}

}  // namespace detail
}  // namespace candor
