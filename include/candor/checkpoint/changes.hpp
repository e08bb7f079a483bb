#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "candor/checkpoint/reader.hpp"
#include "candor/checkpoint/writer.hpp"

// Copies of a method in several processes stay alike by swapping the rows that each has changed.
namespace candor {
namespace detail {

inline std::vector<Index> read_ids(CheckpointReader& in, std::string_view name, Index samples) {
  return in.read<std::vector<Index>>(name, among(0, samples));
}

/// The ids that an updater has changed since the last merge, in order and with their repeats.
class ChangeLog {
 public:
  /// `given` are the updater's labels, which all copies must have in common.
  template <class Labels>
  void start(const Labels& given) {
    if (!kept_) digest_ = digest_of(given);
    kept_ = true;
  }

  [[nodiscard]] bool kept() const { return kept_; }
  [[nodiscard]] const std::vector<Index>& ids() const { return ids_; }

  void add(Index id) {
    if (kept_) ids_.push_back(id);
  }

  void clear() { ids_.clear(); }

  template <class U>
  void write_export(CheckpointWriter& out, std::string_view kind, const U& updater) const {
    if (!kept_) fail("export_changes", "no changes are known, since track_changes was not called");
    write_policy(out, kind, updater);
    out.write("given", digest_);
    out.write("ids", ids_);
  }

  /// Returns the ids of a copy's export.
  template <class U>
  std::vector<Index> read_export(CheckpointReader& in, std::string_view kind,
                                 const U& updater) const {
    expect_policy(in, kind, updater);
    if (in.read<std::uint32_t>("given") != digest_) {
      in.refuse("given", "is of other labels: every copy must be made from all samples' labels");
    }
    return read_ids(in, "ids", updater.samples());
  }

  /// A resumed copy still owes the others what it had not shared.
  void save(CheckpointWriter& out, std::string_view name = "unmerged") const {
    if (!ids_.empty()) out.write(name, ids_);
  }

  void load(CheckpointReader& in, Index samples, std::string_view name = "unmerged") {
    in.assign(ids_, in.has(name) ? read_ids(in, name, samples) : std::vector<Index>{});
  }

 private:
  bool kept_ = false;
  std::uint32_t digest_ = 0;
  std::vector<Index> ids_;
};

/// The entries `ids` of a vector.
template <class Values>
auto entries_at(const Values& values, const std::vector<Index>& ids) {
  std::vector<Element<Values>> chosen;
  chosen.reserve(ids.size());
  for (const Index id : ids) chosen.push_back(input_vector(values)[id]);
  return chosen;
}

/// The rows `ids` of a matrix.
template <class T>
Matrix<T> rows_at(const Matrix<T>& values, const std::vector<Index>& ids) {
  Matrix<T> chosen(std::ssize(ids), values.columns());
  T* next = chosen.data();
  for (const Index id : ids) next = std::copy_n(values.row(id).data(), values.columns(), next);
  return chosen;
}

/// Asks for the record `name` to overwrite the rows `ids` of `target`.
template <class T, class Valid = AnyValue>
void restore_rows(CheckpointReader& in, std::string_view name, MatrixView<T> target,
                  const std::vector<Index>& ids, Valid valid = {}) {
  in.then([target, ids,
           rows = read_shaped<Matrix<T>>(in, name, {std::ssize(ids), target.columns()}, valid)] {
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < rows.columns(); ++j) target(VectorView{ids}[i], j) = rows(i, j);
    }
  });
}

}  // namespace detail

/// The rows that a method or a label updater has changed since `track_changes()`, or since the last
/// merge, as bytes to send to its copies.
template <Executor E, class Policy>
std::string export_changes(const E& executor, const Policy& policy) {
  std::ostringstream stream;
  detail::Writing::file(stream, [&](CheckpointWriter& out) { policy.save_changes(executor, out); });
  return std::move(stream).str();
}

/// Takes over what all copies have exported, this one included, in the same order everywhere: of
/// several changes to one sample, the last counts. If any is refused, with a `CheckpointError`,
/// nothing changes.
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
