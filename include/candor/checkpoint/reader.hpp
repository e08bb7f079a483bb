#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "candor/checkpoint/values.hpp"
#include "candor/core/concepts.hpp"

namespace candor {
namespace detail {

struct Reading;

struct AnyValue {
  constexpr bool operator()(auto /*value*/) const { return true; }
};

constexpr auto within(Interval allowed) {
  return [allowed](auto value) { return allowed.contains(static_cast<double>(value)); };
}

/// From `first` up to, but without, `end`.
constexpr auto among(Index first, Index end) {
  return [=](Index value) { return value >= first && value < end; };
}

/// A file's text, as a message may show it.
inline std::string printable(std::string text) {
  text.resize(std::min<std::size_t>(text.size(), 300));
  std::replace_if(text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, '?');
  return text;
}

}  // namespace detail

/// What a policy's `load(executor, reader)` takes its state from, by the names that it was written
/// under. The checksums have passed by then.
///
/// `load` changes nothing itself. It asks for changes with `restore`, `assign` and `then`, and they
/// are made once all of the checkpoint has been accepted. Where a member takes `valid`, an entry
/// for which that function returns false refuses the checkpoint.
class CheckpointReader {
 public:
  /// Overwrites a number, a vector or a matrix, whose type and shape must be those written.
  template <class Target, class Valid = detail::AnyValue>
  void restore(std::string_view name, Target& target, Valid valid = {}) {
    const auto view = detail::as_record(target);
    using T = detail::Pointee<decltype(view)>;
    static_assert(!std::is_const_v<T>,
                  "candor: restore takes writable numbers; for a text, read it");
    auto record = std::make_shared<detail::Record>(take<T>(name, valid));
    check_shape(name, record->header, detail::shape_of(view));
    then([record, view] { decode(*record, view); });
  }

  /// A record of any size, as a number, a `std::string`, a `std::vector` or a `Matrix`.
  template <class Value, class Valid = detail::AnyValue>
  [[nodiscard]] Value read(std::string_view name, Valid valid = {}) {
    Value value{};
    using T = detail::Element<decltype(detail::as_record(value))>;
    const detail::Record record = take<T>(name, valid);
    const auto [rows, columns] = detail::Shape{record.header.rows, record.header.columns};
    if constexpr (MatrixLike<Value>) {
      value.resize(rows, columns);
      decode(record, MatrixView<T>(value));
    } else if constexpr (VectorLike<Value>) {
      check_shape(name, record.header, {rows, 1});
      value.resize(static_cast<std::size_t>(rows));
      decode(record, MatrixView{value.data(), rows, 1});
    } else {
      check_shape(name, record.header, {1, 1});
      value = record.at<T>(0, 0);
    }
    return value;
  }

  /// Moves `value` to `target`, which must not throw.
  template <class Target>
  void assign(Target& target, std::type_identity_t<Target> value) {
    then([&target, kept = std::make_shared<Target>(std::move(value))] {
      target = std::move(*kept);
    });
  }

  /// Any other change, which must not throw either.
  void then(std::function<void()> change) { changes_.push_back(std::move(change)); }

  [[nodiscard]] bool has(std::string_view name) const {
    return records_.contains(detail::text_of(prefix_, name));
  }

  /// Refuses the checkpoint unless it has this number or text.
  template <class S>
  void expect(std::string_view name, const S& own) {
    const auto written = read<std::conditional_t<detail::Text<S>, std::string, S>>(name);
    if (written != own) refuse(name, detail::text_of("is ", written, ", but here it is ", own));
  }

  /// The same for what `write_digest` was given.
  template <class S>
  void expect_digest(std::string_view name, const S& own) {
    if (read<std::uint32_t>(name) != detail::digest_of(own)) {
      refuse(name, "is of other data, or of the same in another order");
    }
  }

  /// Throws `CheckpointError`. `problem` goes on from the name, as in "is too long".
  [[noreturn]] void refuse(std::string_view name, std::string_view problem) const {
    detail::fail_checkpoint(
        detail::printable(detail::text_of("does not fit: its '", prefix_, name, "' ", problem)));
  }

  /// A part that has a `load` of its own.
  template <Executor E, class Part>
  void load(const E& executor, std::string_view name, Part& part) {
    const detail::NameScope scope{prefix_, name};
    if constexpr (requires { part.load(executor, *this); }) {
      part.load(executor, *this);
    } else {
      static_assert(sizeof(Part) == 0,
                    "candor: for a checkpoint, give it `load(executor, CheckpointReader&)`");
    }
  }

 private:
  friend struct detail::Reading;

  explicit CheckpointReader(std::istream& stream)
      : records_{detail::RecordInput{stream}.records()} {}

  [[nodiscard]] detail::Records::iterator find(std::string_view name) {
    const auto found = records_.find(detail::text_of(prefix_, name));
    if (found == records_.end()) refuse(name, "is missing: it was saved from something else");
    return found;
  }

  template <class T, class Valid>
  detail::Record take(std::string_view name, Valid valid) {
    detail::Record record = std::move(records_.extract(find(name)).mapped());
    const std::string own = detail::RecordHeader::of<T>({}).type();
    if (record.header.type() != own) {
      refuse(name,
             detail::text_of("has the type ", record.header.type(), ", but here it has ", own));
    }
    for (Index n = 0; n < record.header.rows * record.header.columns; ++n) {
      const T value = record.at<T>(0, n);
      if (!valid(value)) refuse(name, detail::text_of("holds ", value, ", which it cannot"));
    }
    return record;
  }

  void check_shape(std::string_view name, detail::RecordHeader header, detail::Shape own) const {
    if (header.rows == own.rows && header.columns == own.columns) return;
    refuse(name, detail::text_of("is ", header.rows, " x ", header.columns, ", but here it is ",
                                 own.rows, " x ", own.columns));
  }

  template <class T>
  static void decode(const detail::Record& record, MatrixView<T> target) {
    for (Index i = 0; !target.empty() && i < target.rows(); ++i) {
      for (Index j = 0; j < target.columns(); ++j) target(i, j) = record.at<T>(i, j);
    }
  }

  void make_changes(std::size_t first) {
    for (std::size_t n = first; n < changes_.size(); ++n) changes_[n]();
    changes_.resize(first);
  }

  detail::Records records_;
  std::string prefix_;
  std::vector<std::function<void()>> changes_;
};

namespace detail {

/// The steps of a load, which a policy must not take itself.
struct Reading {
  static CheckpointReader open(std::istream& stream) { return CheckpointReader{stream}; }

  static void check_shape(CheckpointReader& in, std::string_view name, Shape shape) {
    in.check_shape(name, in.find(name)->second.header, shape);
  }

  static void check_all_read(const CheckpointReader& in) {
    if (!in.records_.empty()) in.refuse(in.records_.begin()->first, "has no place here");
  }

  static void make_changes(CheckpointReader& in) { in.make_changes(0); }

  /// For a temporary, which need not wait until the whole checkpoint is accepted.
  static void load_now(const auto& executor, CheckpointReader& in, auto& part) {
    const std::size_t earlier = in.changes_.size();
    part.load(executor, in);
    in.make_changes(earlier);
  }
};

template <class Value, class Valid = AnyValue>
[[nodiscard]] Value read_shaped(CheckpointReader& in, std::string_view name, Shape shape,
                                Valid valid = {}) {
  Reading::check_shape(in, name, shape);
  return in.read<Value>(name, valid);
}

}  // namespace detail

/// A checkpoint's records, to look at with `has` and `read`. It throws as `load_checkpoint` does.
inline CheckpointReader open_checkpoint(std::istream& stream) {
  return detail::Reading::open(stream);
}

/// Puts a method or a label updater where the saved one stood. It must be of the same kind, and
/// built from the same labels. If the checkpoint is refused, with a `CheckpointError`, it stays as
/// it was. The stream is left just after the checkpoint.
template <Executor E, class Policy>
void load_checkpoint(const E& executor, Policy& policy, std::istream& stream) {
  auto reader = executor.together([&] {
    CheckpointReader checked = detail::Reading::open(stream);
    checked.load(executor, "", policy);
    detail::Reading::check_all_read(checked);
    return checked;
  });
  detail::Reading::make_changes(reader);
}

}  // namespace candor
