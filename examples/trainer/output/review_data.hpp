#pragma once

#include <string>

#include "trainer/findings.hpp"

namespace trainer {

/// The columns by which a person judges a row.
std::vector<SourceColumn> shown_columns(const Dataset& data);

/// The rows that the report offers for review, as JSON that may stand inside a script element.
std::string review_data(const Dataset& data, const candor::LabelAudit& audit,
                        const std::vector<Index>& to_review);

}  // namespace trainer
