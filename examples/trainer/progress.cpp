#include "trainer/progress.hpp"

#include <cmath>
#include <memory>
#include <utility>

namespace trainer {

std::string time_left(double seconds) {
  return "about " +
         (seconds < 100 ? std::to_string(std::lround(seconds)) + " s"
                        : std::to_string(std::lround(seconds / 60)) + " min") +
         " left";
}

candor::OnProgress progress_of(std::string phase, std::ostream& log,
                               std::chrono::duration<double> every) {
  using Clock = std::chrono::steady_clock;
  struct Pace {
    Clock::time_point start{};
    Clock::time_point last_line{};
    double first_share = 0;
    double last_share = 2;
  };
  // Options that hold it are copied.
  return [&log, every, phase = std::move(phase), pace = std::make_shared<Pace>()](double share) {
    allow_stop(log);
    const Clock::time_point now = Clock::now();
    if (share < pace->last_share) *pace = {now, now, share};
    pace->last_share = share;
    if (now - pace->last_line < every || share == pace->first_share || share >= 1) return;
    pace->last_line = now;
    const double spent = std::chrono::duration<double>{now - pace->start}.count();
    log << phase << "  " << static_cast<int>(100 * share) << "%  "
        << time_left(spent * (1 - share) / (share - pace->first_share)) << '\n'
        << std::flush;
  };
}

}  // namespace trainer
