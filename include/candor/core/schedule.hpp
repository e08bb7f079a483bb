#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "candor/core/error.hpp"

namespace candor {

/// Where training stands. Epochs count from 0.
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

/// An option that changes with the epoch. A number converts to a constant schedule.
class Schedule {
 public:
  constexpr Schedule(double constant) : start_{constant} {}

  /// `start * ratio^floor(epoch / every)`.
  static Schedule geometric(double start, double ratio, Index every = 1) {
    constexpr std::string_view where = "Schedule::geometric";
    Schedule schedule{detail::checked(where, "start", start, detail::finite)};
    schedule.kind_ = Kind::geometric;
    schedule.change_ = detail::checked(where, "ratio", ratio, detail::positive);
    schedule.period_ =
        static_cast<double>(detail::checked(where, "every", every, detail::positive));
    return schedule;
  }

  /// From `start` to `end` over the first `share` of the epochs, then `end`.
  static Schedule linear(double start, double end, double share = 1) {
    constexpr std::string_view where = "Schedule::linear";
    Schedule schedule{detail::checked(where, "start", start, detail::finite)};
    schedule.kind_ = Kind::linear;
    schedule.change_ = detail::checked(where, "end", end, detail::finite) - start;
    schedule.period_ = detail::checked(where, "share", share, detail::positive_fraction);
    return schedule;
  }

  [[nodiscard]] double at(Progress progress) const {
    detail::check_progress("Schedule", progress);
    const double periods = static_cast<double>(progress.epoch) / period_;
    if (kind_ == Kind::geometric) return start_ * std::pow(change_, std::floor(periods));
    return start_ + change_ * std::min(periods / static_cast<double>(progress.epochs), 1.0);
  }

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
