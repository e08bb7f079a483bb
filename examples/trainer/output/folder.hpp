#pragma once

#include <filesystem>
#include <vector>

#include "trainer/findings.hpp"

namespace trainer {

/// The folder that gets the results.
class OutputFolder {
 public:
  /// Makes the folder and tries it out, so that a bad one is refused before training, not after.
  /// So is one in which a result would replace one of `inputs`.
  static OutputFolder for_training(const std::filesystem::path& folder,
                                   const std::vector<std::filesystem::path>& inputs);
  static OutputFolder for_predicting(const std::filesystem::path& folder,
                                     const std::vector<std::filesystem::path>& inputs);

  static std::filesystem::path checkpoint_in(const std::filesystem::path& folder);

  /// Old files are replaced only once all new ones are whole.
  void write(const Dataset& data, const Outcome& outcome, const Findings& findings) const;
  void write(const std::vector<Prediction>& predictions, const Classes& classes) const;

 private:
  OutputFolder(std::filesystem::path folder, const std::vector<const char*>& names,
               const std::vector<std::filesystem::path>& inputs);

  std::filesystem::path folder_;
};

}  // namespace trainer
