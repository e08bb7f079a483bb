#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "candor/checkpoint/reader.hpp"
#include "candor/checkpoint/writer.hpp"

// Copies of a method in several processes stay alike by swapping the rows that each has changed.
namespace candor {
namespace detail {

/// Which member of an updater has changed a sample.
enum class Pass : std::uint8_t { update, observe };

/// The ids that an updater has changed since the last merge, in order and with their repeats.
class ChangedIds {
 public:
  std::vector<Index>& operator[](Pass pass) { return pass == Pass::update ? updated_ : observed_; }

  const std::vector<Index>& operator[](Pass pass) const {
    return pass == Pass::update ? updated_ : observed_;
  }

  void write(CheckpointWriter& out) const {
    for (const Pass pass : {Pass::update, Pass::observe}) {
      if (!(*this)[pass].empty()) out.write(name_of(pass), (*this)[pass]);
    }
  }

  static ChangedIds read(CheckpointReader& in, Index samples) {
    ChangedIds ids;
    for (const Pass pass : {Pass::update, Pass::observe}) {
      if (in.has(name_of(pass)))
        ids[pass] = in.read<std::vector<Index>>(name_of(pass), among(0, samples));
    }
    return ids;
  }

 private:
  static const char* name_of(Pass pass) {
    return pass == Pass::update ? "unmerged" : "unmerged/observed";
  }

  std::vector<Index> updated_;
  std::vector<Index> observed_;
};

}  // namespace detail

/// Returns the samples that a method or a label updater has changed since `track_changes()`, or
/// since the last merge, as bytes to send to its copies in other processes. Throws
/// `InvalidArgument` if it is one that learns and `track_changes()` was never called.
/// @code
/// method.track_changes();
/// method.step(candor::par, ids, logits, gradient);
/// const std::string own = candor::export_changes(candor::par, method);
/// @endcode
template <Executor E, class Policy>
std::string export_changes(const E& executor, const Policy& policy) {
  std::ostringstream stream;
  detail::Writing::file(stream, [&](CheckpointWriter& out) { policy.save_changes(executor, out); });
  return std::move(stream).str();
}

/// Applies what all copies of a method have exported, so that they are alike again. `exported` must
/// include this copy's own, current export, or it throws `InvalidArgument`. Give every copy the
/// same order: of several changes to one sample, the last counts. If an export is damaged or
/// belongs to other labels, it throws `CheckpointError` and nothing changes.
/// @code
/// std::vector<std::string> all{candor::export_changes(candor::par, method)};
/// // Here an all-gather replaces `all` by the strings of all processes.
/// candor::merge_changes(candor::par, method, all);
/// @endcode
template <Executor E, class Policy>
void merge_changes(const E& executor, Policy& policy, std::span<const std::string> exported) {
  if (std::ranges::find(exported, export_changes(executor, policy)) == exported.end()) {
    detail::fail("merge_changes",
                 "this copy's own export must be among them, and it must not have learned since");
  }
  std::vector<CheckpointReader> readers;
  readers.reserve(exported.size());
  for (const std::string& bytes : exported) {
    std::istringstream stream{bytes};
    readers.push_back(detail::Reading::open(stream));
  }
  policy.load_changes(executor, std::span{readers});
  for (const CheckpointReader& reader : readers) detail::Reading::check_all_read(reader);
  for (CheckpointReader& reader : readers) detail::Reading::make_changes(reader);
}

}  // namespace candor
