#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "trainer/findings.hpp"
#include "trainer/output/review_files.hpp"

namespace trainer {

/// The folder that gets the results.
class OutputFolder {
 public:
  /// Makes the folder and tries it out, so that a bad one is refused before training, not after.
  /// So is one in which a result would replace one of `inputs`. Only the `ReviewFiles` may be among
  /// the `answers`.
  static OutputFolder for_training(const std::filesystem::path& folder,
                                   const std::vector<std::filesystem::path>& inputs,
                                   const std::vector<std::filesystem::path>& answers);
  static OutputFolder for_predicting(const std::filesystem::path& folder,
                                     const std::vector<std::filesystem::path>& inputs);

  static std::filesystem::path checkpoint_in(const std::filesystem::path& folder);

  /// Old files are replaced only once all new ones are whole. Returns what the user should know.
  [[nodiscard]] std::optional<std::string> write(const Dataset& data, const Outcome& outcome,
                                                 const Findings& findings,
                                                 const ReviewFiles& review) const;
  void write(const std::vector<Prediction>& predictions, const Classes& classes) const;

 private:
  explicit OutputFolder(std::filesystem::path folder);

  void try_out(const std::vector<const char*>& names,
               const std::vector<std::filesystem::path>& inputs) const;

  std::filesystem::path folder_;
};

}  // namespace trainer
