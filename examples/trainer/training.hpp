#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "trainer/data/data_options.hpp"
#include "trainer/data/dataset.hpp"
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
  /// How the features were made, which a resumed run must do alike.
  bool tails_drawn_in = false;
  bool kinds_found = false;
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
  /// It views the data that it was trained on, and the log. It is null if nothing was trained.
  std::unique_ptr<Method> trained;
};

/// Makes the two agree on how the features are made. A resumed run makes them as it began to.
void agree_on_features(TrainingOptions& training, DataOptions& data);

MethodSetup setup_for(const MethodEntry& method, const Features& features, const Labels& labels,
                      const TrainingOptions& options);

/// Trains a network, with a line per epoch to `log`, and predicts the test rows. It is not given
/// the test labels.
Outcome train(const MethodEntry& method, const Features& features, const Labels& labels,
              const Features& test_features, const TrainingOptions& options, std::ostream& log,
              const TableFacts& table = {});

}  // namespace trainer
