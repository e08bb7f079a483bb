#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace trainer {

/// The two files of a folder that hold a person's answers. Neither is replaced unless it is as it
/// was when the run read it.
class ReviewFiles {
 public:
  static constexpr const char* to_review_name = "to_review.csv";
  static constexpr const char* verified_name = "verified.csv";

  /// It notes how they are now, so it comes before they are read.
  explicit ReviewFiles(std::filesystem::path folder);

  /// Adds those that are there to the files of answers, unless they are among them.
  void add_to(std::vector<std::filesystem::path>& files) const;

  /// Writes both, and returns what the user should know. `last_written` is the `checksum` of the
  /// list that the run before wrote, if that is known.
  [[nodiscard]] std::optional<std::string> replace(const std::string& to_review,
                                                   const std::string& verified,
                                                   std::optional<std::uint32_t> last_written) const;

  static std::uint32_t checksum(const std::string& text);

 private:
  [[nodiscard]] std::optional<std::uint32_t> checksum_of(const char* name) const;
  [[nodiscard]] std::string keep_copy(const char* name) const;

  std::filesystem::path folder_;
  std::optional<std::uint32_t> to_review_;
  std::optional<std::uint32_t> verified_;
};

}  // namespace trainer
