#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "candor/core/error.hpp"

namespace candor {

/// The current epoch, counted from 0, and the number of epochs in the whole training run.
struct Progress {
  Index epoch = 0;
  Index epochs = 1;
};

namespace detail {

inline void check_progress(std::string_view where, Progress progress) {
  if (progress.epoch < 0 || progress.epoch >= progress.epochs) {
    fail(where, "epoch is ", progress.epoch, ", but must be in [0, epochs), and epochs is ",
         progress.epochs);
  }
}

}  // namespace detail

/// The value of an option that changes with the epoch. A number converts to a constant schedule.
/// @code
/// const auto rising = candor::Schedule::linear(0, 1, 0.5);
/// const double weight = rising.at({.epoch = 10, .epochs = 40});  // 0.5
/// const auto doubling = candor::Schedule::geometric(4, 2, 5);    // 4, from epoch 5 on 8, ...
/// @endcode
class Schedule {
 public:
  constexpr Schedule(double constant) : start_{constant} {}

  /// Begins at `start`, and is multiplied by `ratio` after each `every` epochs. Throws
  /// `InvalidArgument` unless `start` is finite and the other two are above 0.
  static Schedule geometric(double start, double ratio, Index every = 1) {
    constexpr std::string_view where = "Schedule::geometric";
    Schedule schedule{detail::checked(where, "start", start, detail::finite)};
    schedule.kind_ = Kind::geometric;
    schedule.change_ = detail::checked(where, "ratio", ratio, detail::positive);
    schedule.period_ =
        static_cast<double>(detail::checked(where, "every", every, detail::positive));
    return schedule;
  }

  /// Goes from `start` to `end` over the first `share` of the epochs, and then stays at `end`.
  /// Throws `InvalidArgument` unless both are finite and `share` is in (0, 1].
  static Schedule linear(double start, double end, double share = 1) {
    constexpr std::string_view where = "Schedule::linear";
    Schedule schedule{detail::checked(where, "start", start, detail::finite)};
    schedule.kind_ = Kind::linear;
    schedule.change_ = detail::checked(where, "end", end, detail::finite) - start;
    schedule.period_ = detail::checked(where, "share", share, detail::positive_fraction);
    return schedule;
  }

  /// The value in an epoch. Throws `InvalidArgument` unless `epoch` is in [0, `epochs`).
  [[nodiscard]] double at(Progress progress) const {
    detail::check_progress("Schedule", progress);
    const double periods = static_cast<double>(progress.epoch) / period_;
    if (kind_ == Kind::geometric) return start_ * std::pow(change_, std::floor(periods));
    return start_ + change_ * std::min(periods / static_cast<double>(progress.epochs), 1.0);
  }

  /// Whether the value is the same in every epoch.
  [[nodiscard]] constexpr bool is_constant() const {
    return kind_ == Kind::linear ? change_ == 0 : change_ == 1 || start_ == 0;
  }

 private:
  enum class Kind : std::uint8_t { linear, geometric };

  Kind kind_ = Kind::linear;
  double start_;
  double change_ = 0;
  double period_ = 1;
};

}  // namespace candor
