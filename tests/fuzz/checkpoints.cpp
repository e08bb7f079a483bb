// A checkpoint is refused and changes nothing, or else it is safe to train on.

#include <stdexcept>

#include "checkpoint/records.hpp"
#include "checkpoint/subjects.hpp"
#include "fuzz/fuzzer.hpp"

namespace test {
namespace {

/// With checksums that fit, or a fuzzer would never get past them.
std::string sealed(const std::string& bytes) {
  try {
    return file_of(records_of(bytes));
  } catch (const std::out_of_range&) {
    return bytes;
  }
}

}  // namespace

/// The first byte chooses the policy.
std::vector<std::string> seeds() {
  std::vector<std::string> files;
  for (const auto& entry : Pupils{}.trained()) {
    files.push_back(static_cast<char>(files.size()) + entry.second.save());
  }
  return files;
}

void try_input(const std::string& bytes) {
  static const auto subjects = Pupils{}.subjects();
  static const std::vector<std::string> starts = seeds();
  if (bytes.empty()) return;
  const std::size_t choice = static_cast<unsigned char>(bytes[0]) % starts.size();
  const Subject& subject = std::next(subjects.begin(), static_cast<Index>(choice))->second;
  const std::string start = starts[choice].substr(1);
  subject.load(start);
  try {
    subject.load(sealed(bytes.substr(1)));
  } catch (const candor::CheckpointError&) {
    if (subject.save() != start) std::abort();
    return;
  }
  try {
    subject.step();
    subject.epoch(3);
  } catch (const candor::InvalidArgument&) {
    // Such as a step before the first epoch.
    return;
  }
}

}  // namespace test
