#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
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
  /// Whether the features' tails were drawn in, which a resumed run must do alike.
  bool tails_drawn_in = false;
};

struct Outcome {
  std::string method;
  std::uint64_t seed = 0;
  /// The mean training loss of each epoch.
  std::vector<double> losses;
  /// The same for each of the method's `measures`.
  std::map<std::string, std::vector<double>> curves;
  double seconds = 0;
  std::vector<Prediction> test_predictions;
  /// It views the features and labels that it was trained on.
  std::unique_ptr<Method> trained;
};

/// Whether the run in this checkpoint had its features' tails drawn in. Empty without a file.
std::optional<bool> had_tails_drawn_in(const std::filesystem::path& checkpoint);

MethodSetup setup_for(const MethodEntry& method, const Features& features, const Labels& labels,
                      const TrainingOptions& options);

/// Trains a network, with a line per epoch to `log`, and predicts the test rows. It is not given
/// the test labels.
Outcome train(const MethodEntry& method, const Features& features, const Labels& labels,
              const Features& test_features, const TrainingOptions& options, std::ostream& log);

}  // namespace trainer
