#pragma once

#include <filesystem>

#include "trainer/dataset.hpp"
#include "trainer/training.hpp"

namespace trainer {

/// The folder that gets summary.json, test_predictions.csv and the checkpoint.
class OutputFolder {
 public:
  /// Makes the folder and tries it out, so that a bad one is refused before training, not after.
  explicit OutputFolder(std::filesystem::path folder);

  [[nodiscard]] std::filesystem::path checkpoint() const;

  /// Old files are replaced only once both new ones are whole.
  void write(const Dataset& data, const Outcome& outcome) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace trainer
