#pragma once

#include <string>
#include <vector>

#include <candor/analysis/audit.hpp>

#include "trainer/dataset.hpp"
#include "trainer/prediction.hpp"

namespace trainer {

/// A row's given classes by name, joined by |. It is empty for an unlabelled row.
std::string given_text(const Dataset& data, Index row);

/// `row,label,confidence`.
std::string predictions_csv(const std::vector<Prediction>& predictions, const Classes& classes);

/// `row,given,suggested,score`, the highest score first.
std::string suspects_csv(const Dataset& data, const candor::LabelAudit& audit);

}  // namespace trainer
