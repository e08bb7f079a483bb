// Another process's changes are refused and change nothing, or else are safe to train on.

#include "checkpoint/subjects.hpp"
#include "fuzz/fuzzer.hpp"
#include "fuzz/sealed.hpp"

namespace test {

/// The first byte chooses the policy.
std::vector<std::string> seeds() {
  std::vector<std::string> exports;
  for (const auto& [name, subject] : Pupils{}.all_subjects()) {
    subject.track_changes();
    for (const Index epoch : {0, 1}) subject.epoch(epoch);
    exports.push_back(static_cast<char>(exports.size()) + subject.export_changes());
  }
  return exports;
}

void try_input(const std::string& bytes) {
  static const auto subjects = Pupils::trained(Pupils{}.all_subjects());
  static const std::vector<std::string> starts = saved_all(subjects);
  if (bytes.empty()) return;
  const std::size_t choice = static_cast<unsigned char>(bytes[0]) % starts.size();
  const Subject& subject = std::next(subjects.begin(), static_cast<Index>(choice))->second;
  subject.load(starts[choice]);
  subject.track_changes();
  const std::string start = subject.save();
  try {
    subject.merge_changes(sealed(bytes.substr(1)));
  } catch (const candor::CheckpointError&) {
    require(subject.save() == start);
    return;
  }
  subject.step();
  subject.epoch(3);
}

}  // namespace test
