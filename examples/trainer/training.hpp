#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "trainer/dataset.hpp"
#include "trainer/methods.hpp"
#include "trainer/prediction.hpp"

namespace trainer {

struct TrainingOptions {
  /// Unset, the method's own number.
  std::optional<Index> epochs{};
  std::uint64_t seed = 0;
  MethodOptions method{};
  /// The file to keep a checkpoint in, if any, and whether to go on from it.
  std::filesystem::path checkpoint{};
  bool resume = false;
};

struct Outcome {
  std::string method;
  std::uint64_t seed = 0;
  /// The mean training loss of each epoch.
  std::vector<double> losses;
  double seconds = 0;
  std::optional<NoiseEstimate> noise;
  std::vector<Prediction> test_predictions;
};

MethodSetup setup_for(const MethodEntry& method, const Features& features, const Labels& labels,
                      const TrainingOptions& options);

/// Trains a network, with a line per epoch to `log`, and predicts the test rows. It is not given
/// the test labels.
Outcome train(const MethodEntry& method, const Features& features, const Labels& labels,
              const Features& test_features, const TrainingOptions& options, std::ostream& log);

}  // namespace trainer
