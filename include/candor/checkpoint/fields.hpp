#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/checkpoint/changes.hpp"

// The kinds of field in an updater's `state`, and what each does in a checkpoint and in a merge.
namespace candor {
namespace detail {

/// One copy's export, and the samples that it has changed.
struct Export {
  CheckpointReader& in;
  ChangedIds ids;
};

/// A field does nothing but what it overrides. Its `members` move between memory spaces; all else
/// happens on the host.
struct StateField : MovesMembers {
  std::tuple<> members{};

  static void save(const auto& /*executor*/, CheckpointWriter& /*out*/, const ChangedIds& /*ids*/) {
  }
  static void load(const auto& /*executor*/, CheckpointReader& /*in*/) {}
  static void start_tracking(const ChangedIds& /*ids*/) {}
  static void save_changes(CheckpointWriter& /*out*/, const ChangedIds& /*ids*/,
                           Index /*samples*/) {}
  static void load_changes(std::span<Export> /*copies*/, const ChangedIds& /*own*/,
                           Index /*samples*/) {}
};

/// The record `name`, whose shape never changes.
template <class T, class Valid>
struct Saved : StateField {
  std::string name;
  std::tuple<T&> members;
  Valid valid;
  bool present = true;

  void save(const auto& /*executor*/, CheckpointWriter& out, const ChangedIds& /*ids*/) const {
    if (present) out.write(name, std::get<0>(members));
  }

  void load(const auto& /*executor*/, CheckpointReader& in) const {
    if (present) in.restore(name, std::get<0>(members), valid);
  }
};

template <class T, class Valid = AnyValue>
Saved<T, Valid> saved(std::string name, T& value, Valid valid = {}, bool present = true) {
  return {{}, std::move(name), {value}, valid, present};
}

/// Members with records of their own making: `write(owner, executor, out)` and `read(owner,
/// executor, in)`. Generic in the owner, they are compiled only for one on the host.
template <class Owner, class Members, class Write, class Read>
struct Encoded : StateField {
  Owner& owner;
  Members members;
  Write write;
  Read read;

  void save(const auto& executor, CheckpointWriter& out, const ChangedIds& /*ids*/) const {
    write(owner, executor, out);
  }

  void load(const auto& executor, CheckpointReader& in) const { read(owner, executor, in); }
};

template <class Owner, class Members, class Write, class Read>
Encoded<Owner, Members, Write, Read> encoded(Owner& owner, Members members, Write write,
                                             Read read) {
  return {{}, owner, members, std::move(write), std::move(read)};
}

/// Records that `write(owner, out)` makes, and that another field reads.
template <class Owner, class Write>
struct Written : StateField {
  Owner& owner;
  Write write;

  void save(const auto& /*executor*/, CheckpointWriter& out, const ChangedIds& /*ids*/) const {
    write(owner, out);
  }
};

template <class Owner, class Write>
Written<Owner, Write> written(Owner& owner, Write write) {
  return {{}, owner, std::move(write)};
}

/// An array of which copies swap the changed samples' entries. Each sample has equally many, or
/// those from its offset on. A matrix without rows gets its width from the first that arrive.
template <class T, class Valid>
struct Exchanged : StateField {
  using Entries = std::vector<Element<T>>;

  std::string name;
  T& table;
  Valid valid;
  Pass pass;
  const Index* offsets;

  void save_changes(CheckpointWriter& out, const ChangedIds& ids, Index samples) const {
    Entries entries;
    for (const Index id : ids[pass]) {
      const auto row = row_of(table, id, samples);
      entries.insert(entries.end(), row.begin(), row.end());
    }
    out.write(name, entries);
  }

  void load_changes(std::span<Export> copies, const ChangedIds& /*own*/, Index samples) const {
    const auto fresh = std::make_shared<T>();
    T& target = entries_of(table).empty() ? *fresh : table;
    for (const Export& copy : copies) {
      const std::vector<Index>& ids = copy.ids[pass];
      auto entries = copy.in.template read<Entries>(name, valid);
      if constexpr (MatrixLike<T>) {
        if (target.rows() == 0 && !ids.empty())
          target.resize(samples, std::ssize(entries) / std::ssize(ids));
        if (!ids.empty() && (target.columns() == 0 || target.rows() % samples != 0))
          copy.in.refuse(name, "has no columns, or cannot join one shard's");
      }
      std::size_t count = 0;
      for (const Index id : ids) count += row_of(target, id, samples).size();
      if (count != entries.size()) copy.in.refuse(name, "has too few or too many entries");
      // `fresh` may be the target.
      copy.in.then([*this, &target, fresh, ids, samples, entries = std::move(entries)] {
        for (auto next = entries.begin(); const Index id : ids) {
          for (auto& value : row_of(target, id, samples)) value = *next++;
        }
      });
    }
    if (!entries_of(*fresh).empty())
      copies.back().in.then([&own = table, fresh] { own = std::move(*fresh); });
  }

  [[nodiscard]] auto row_of(auto& array, Index id, Index samples) const {
    const Index width = entries_of(array).size() / samples;
    return std::span{array.data() + (offsets != nullptr ? offsets[id] : id * width),
                     array.data() + (offsets != nullptr ? offsets[id + 1] : (id + 1) * width)};
  }
};

template <class T, class Valid = AnyValue>
Exchanged<T, Valid> exchanged(std::string name, T& table, Valid valid = {},
                              Pass pass = Pass::update, const Index* offsets = nullptr) {
  return {{}, std::move(name), table, valid, pass, offsets};
}

/// How often each sample was updated, which adds up over the copies.
template <class T>
struct UpdateCounts : StateField {
  VectorView<T> counts;

  void load_changes(std::span<Export> copies, const ChangedIds& own, Index /*samples*/) const {
    // This copy's own are among them, and were counted before.
    copies.front().in.then([*this, ids = own[Pass::update]] { add(ids, -1); });
    for (const Export& copy : copies) {
      copy.in.then([*this, ids = copy.ids[Pass::update]] { add(ids, 1); });
    }
  }

  void add(const std::vector<Index>& ids, int step) const {
    for (const Index id : ids) counts[id] += static_cast<T>(step);
  }
};

template <class T>
UpdateCounts<T> update_counts(VectorView<T> counts) {
  return {{}, counts};
}

/// Totals over the observed samples, which add up over the copies. `merged` is what they were at
/// the last merge.
template <class Totals, class Merged>
struct ObservedTotals : StateField {
  static constexpr const char* name = "unmerged/from_totals";

  std::tuple<Merged&> members;
  Totals& totals;

  [[nodiscard]] Merged& merged() const { return std::get<0>(members); }

  void start_tracking(const ChangedIds& ids) const {
    if (ids[Pass::observe].empty()) merged() = totals;
  }

  void save(const auto& /*executor*/, CheckpointWriter& out, const ChangedIds& ids) const {
    if (!ids[Pass::observe].empty()) out.write(name, merged());
  }

  void load(const auto& /*executor*/, CheckpointReader& in) const {
    in.then([*this] { merged() = totals; });
    if (in.has(name)) in.restore(name, merged(), within(non_negative));
  }

  void save_changes(CheckpointWriter& out, const ChangedIds& /*ids*/, Index /*samples*/) const {
    std::vector<double> added = totals;
    std::ranges::transform(added, merged(), added.begin(), std::minus{});
    out.write("totals", added);
  }

  void load_changes(std::span<Export> copies, const ChangedIds& /*own*/, Index /*samples*/) const {
    for (const Export& copy : copies) {
      copy.in.then([*this, added = read_shaped<std::vector<double>>(
                               copy.in, "totals", {std::ssize(totals), 1}, within(non_negative))] {
        std::ranges::transform(merged(), added, merged().begin(), std::plus{});
        totals = merged();
      });
    }
  }
};

template <class Totals, class Merged>
ObservedTotals<Totals, Merged> observed_totals(Totals& totals, Merged& merged) {
  return {{}, {merged}, totals};
}

/// Calls `visit` with each field in a tuple of fields, tuples and plain members.
template <class Fields, class Visit>
void each_field(const Fields& fields, const Visit& visit) {
  if constexpr (is_instance<Fields, std::tuple>) {
    std::apply([&](const auto&... field) { (each_field(field, visit), ...); }, fields);
  } else if constexpr (std::is_base_of_v<StateField, Fields>) {
    visit(fields);
  }
}

}  // namespace detail

/// The fields that the `state` of a `Stateful` updater returns. A value is a number, a `VectorIn`
/// or a `Matrix` whose shape never changes, and `valid` tests each entry that a file holds for it.
namespace declare {

/// Declares members that training does not change, such as options. They are copied to a device,
/// and are not saved.
/// @code
/// struct Updater {
///   double momentum;
///   static auto state(auto& self) { return candor::declare::constant(self.momentum); }
/// };
/// @endcode
template <class... Members>
auto constant(Members&... members) {
  return std::tie(members...);
}

/// Declares a number, a vector or a matrix that is saved as the record `name`. Its shape must not
/// change. It is not sent to other processes, so each must compute the same value. If the optional
/// function `valid` returns false for an entry of a checkpoint, that checkpoint is refused.
/// @code
/// struct Updater {
///   candor::Index epoch;
///   static auto state(auto& self) { return candor::declare::global("epoch", self.epoch); }
/// };
/// @endcode
template <class T, class Valid = detail::AnyValue>
auto global(std::string name, T& value, Valid valid = {}) {
  return detail::saved(std::move(name), value, valid);
}

/// Declares a table with a row for each sample. It is saved as with `global`, and the rows that
/// `scatter` has written are also sent to other processes.
/// @code
/// struct Updater {
///   candor::Matrix<float> table;
///   static auto state(auto& self) { return candor::declare::per_sample("table", self.table); }
/// };
/// @endcode
template <class T, class Valid = detail::AnyValue>
auto per_sample(const std::string& name, T& table, Valid valid = {}) {
  return std::tuple{detail::saved(name, table, valid), detail::exchanged(name, table, valid)};
}

}  // namespace declare
}  // namespace candor
