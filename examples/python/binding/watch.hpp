#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <ostream>
#include <streambuf>
#include <string>
#include <utility>

namespace binding {

/// The log of a long call. Python's waiting thread takes its lines, and may stop the call.
class Watch : private std::streambuf {
 public:
  struct Stopped : std::exception {};

  Watch() { log_.exceptions(std::ios::badbit); }

  [[nodiscard]] std::ostream& log() { return log_; }

  /// The last whole line, if one has come since the last call.
  std::string take_line() {
    const std::scoped_lock lock{turn_};
    return std::exchange(last_line_, {});
  }

  /// The log then throws when it is next flushed.
  void stop() { stopped_ = true; }

 private:
  int_type overflow(int_type c) override {
    const std::scoped_lock lock{turn_};
    if (c == '\n') {
      last_line_ = std::exchange(line_, {});
    } else {
      line_ += traits_type::to_char_type(c);
    }
    return c;
  }

  int sync() override {
    if (stopped_) throw Stopped{};
    return 0;
  }

  std::ostream log_{this};
  std::mutex turn_;
  std::string line_;
  std::string last_line_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace binding
