#pragma once

#include <memory>
#include <ostream>

#include "trainer/findings.hpp"

namespace trainer {

/// All that a run on a data set gives. It views that data set.
struct Results {
  /// What the method was trained on, if that is not the data's labels.
  std::unique_ptr<const Labels> corrected;
  Outcome outcome;
  Findings findings;
};

/// Trains, predicts the test rows, and judges the labels. It tells `log` of its progress, and
/// flushes that often, so a log that throws can stop it.
Results run_pipeline(const Dataset& data, const MethodEntry& method, const TrainingOptions& options,
                     std::ostream& log, const MakePredictors& further = {});

/// Judges the labels by held-out probabilities. Nothing is trained.
Results run_pipeline(const Dataset& data, candor::MatrixView<const float> probabilities,
                     std::uint64_t seed);

}  // namespace trainer
