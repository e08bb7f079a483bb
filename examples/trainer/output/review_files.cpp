#include "trainer/output/review_files.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <utility>

#include <zlib.h>

#include "trainer/output/pending_file.hpp"

namespace trainer {

ReviewFiles::ReviewFiles(std::filesystem::path folder)
    : folder_{std::move(folder)},
      to_review_{checksum_of(to_review_name)},
      verified_{checksum_of(verified_name)} {}

void ReviewFiles::add_to(std::vector<std::filesystem::path>& files) const {
  for (const char* name : {verified_name, to_review_name}) {
    std::error_code error;
    const auto is_it = [&](const auto& file) {
      return std::filesystem::equivalent(file, folder_ / name, error);
    };
    if (std::filesystem::is_regular_file(folder_ / name, error) &&
        std::ranges::none_of(files, is_it))
      files.push_back(folder_ / name);
  }
}

std::optional<std::string> ReviewFiles::replace(const std::string& to_review,
                                                const std::string& verified,
                                                std::optional<std::uint32_t> last_written) const {
  const PendingFile answers{folder_ / verified_name, verified};
  const PendingFile list{folder_ / to_review_name, to_review};
  const auto kept = [&](const char* name) {
    return (folder_ / name).string() +
           " was changed during this run, and is left as it is; run again to take it in";
  };
  if (checksum_of(verified_name) != verified_) return kept(verified_name);
  // The answers are safe before their list goes.
  answers.commit();
  if (checksum_of(to_review_name) != to_review_) return kept(to_review_name);
  std::optional<std::string> note;
  // It may hold more of a person's work than the answers, such as comments.
  if (to_review_ && to_review_ != last_written && to_review_ != checksum(to_review)) {
    std::filesystem::path copy;
    for (int n = 1; copy.empty() || std::filesystem::exists(copy); ++n)
      copy = folder_ / ("reviewed_" + std::to_string(n) + ".csv");
    std::filesystem::rename(folder_ / to_review_name, copy);
    note = std::string{"the edited "} + to_review_name + " is kept as " + copy.string();
  }
  list.commit();
  return note;
}

std::uint32_t ReviewFiles::checksum(const std::string& text) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

std::optional<std::uint32_t> ReviewFiles::checksum_of(const char* name) const {
  std::error_code error;
  if (!std::filesystem::is_regular_file(folder_ / name, error)) return {};
  std::ostringstream bytes;
  bytes << std::ifstream{folder_ / name, std::ios::binary}.rdbuf();
  return checksum(bytes.str());
}

}  // namespace trainer
