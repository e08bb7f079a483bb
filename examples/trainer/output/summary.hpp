#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "trainer/findings.hpp"

namespace trainer {

std::string summary_json(const Dataset& data, const Outcome& outcome, const Findings& findings,
                         std::uint32_t to_review_checksum);

/// None if there is no such summary, or it has none.
std::optional<std::uint32_t> to_review_checksum_in(const std::filesystem::path& summary);

}  // namespace trainer
