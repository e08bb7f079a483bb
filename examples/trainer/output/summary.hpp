#pragma once

#include <string>

#include "trainer/findings.hpp"

namespace trainer {

std::string summary_json(const Dataset& data, const Outcome& outcome, const Findings& findings);

}  // namespace trainer
