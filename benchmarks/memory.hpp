#pragma once

#include <fstream>
#include <string>

namespace bench {

/// How far the process's memory has risen since this was made. It is 0 but on Linux.
class MemoryMeter {
 public:
  MemoryMeter() : start_{status("VmRSS:")} {
    // This resets the peak.
    std::ofstream{"/proc/self/clear_refs"} << "5";
  }

  [[nodiscard]] double peak_bytes() const { return status("VmHWM:") - start_; }

 private:
  static double status(const std::string& name) {
    std::ifstream file{"/proc/self/status"};
    double kibibytes = 0;
    for (std::string word; file >> word;) {
      if (word == name) file >> kibibytes;
    }
    return 1024 * kibibytes;
  }

  double start_;
};

}  // namespace bench
