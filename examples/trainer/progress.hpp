#pragma once

#include <chrono>
#include <ostream>
#include <string>

#include <candor/core/on_progress.hpp>

namespace trainer {

/// Such as "about 40 s left" or "about 3 min left".
std::string time_left(double seconds);

/// A client stops a run by throwing from its log, so long work flushes that often.
inline void allow_stop(std::ostream& log) { log.flush(); }

/// Writes a line to `log` now and then, with the share of a phase that is done and the time that is
/// left. A quick phase writes none. A share below the last one starts the phase again.
candor::OnProgress progress_of(std::string phase, std::ostream& log,
                               std::chrono::duration<double> every = std::chrono::seconds{5});

}  // namespace trainer
