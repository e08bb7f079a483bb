// A checkpoint is refused and changes nothing, or else it is safe to train on.

#include "checkpoint/subjects.hpp"
#include "fuzz/fuzzer.hpp"
#include "fuzz/sealed.hpp"

namespace test {

/// The first byte chooses the policy.
std::vector<std::string> seeds() {
  std::vector<std::string> files;
  for (const auto& entry : Pupils::trained(Pupils{}.all_subjects())) {
    files.push_back(static_cast<char>(files.size()) + entry.second.save());
  }
  return files;
}

void try_input(const std::string& bytes) {
  static const auto subjects = Pupils{}.all_subjects();
  static const std::vector<std::string> starts = seeds();
  if (bytes.empty()) return;
  const std::size_t choice = static_cast<unsigned char>(bytes[0]) % starts.size();
  const Subject& subject = std::next(subjects.begin(), static_cast<Index>(choice))->second;
  const std::string start = starts[choice].substr(1);
  subject.load(start);
  try {
    subject.load(sealed(bytes.substr(1)));
  } catch (const candor::CheckpointError&) {
    require(subject.save() == start);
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
