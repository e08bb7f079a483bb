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

/// Gives a `load(executor, reader)` member the records of a checkpoint, by the names that they were
/// written under. The checksums have been verified by then.
///
/// `load` must change nothing itself. It asks for changes with `restore`, `assign` and `then`, and
/// they are made once the whole checkpoint has been accepted. Each record can be read once. A
/// member throws `CheckpointError` if its record is missing or has another type, or if the optional
/// function `valid` returns false for an entry.
/// @code
/// struct Weights {
///   candor::Matrix<float> values;
///   void load(const auto& executor, candor::CheckpointReader& in) {
///     in.restore("values", values, [](float x) { return std::isfinite(x); });
///   }
/// };
/// @endcode
class CheckpointReader {
 public:
  /// Asks for a number, a vector or a matrix to be overwritten by the record `name`. Its type and
  /// shape must be those that were written.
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

  /// Returns the record `name`, of any size, as a number, a `std::string`, a `std::vector` or a
  /// `Matrix`.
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

  /// Asks for `value` to be moved to `target`. That move must not throw.
  template <class Target>
  void assign(Target& target, std::type_identity_t<Target> value) {
    then([&target, kept = std::make_shared<Target>(std::move(value))] {
      target = std::move(*kept);
    });
  }

  /// Asks for `change` to be called once the checkpoint has been accepted. It must not throw.
  void then(std::function<void()> change) { changes_.push_back(std::move(change)); }

  /// Whether the record `name` is there and has not yet been read.
  [[nodiscard]] bool has(std::string_view name) const {
    return records_.contains(detail::text_of(prefix_, name));
  }

  /// Throws `CheckpointError` unless the record `name` equals `own`, a number or a text.
  template <class S>
  void expect(std::string_view name, const S& own) {
    const auto written = read<std::conditional_t<detail::Text<S>, std::string, S>>(name);
    if (written != own) refuse(name, detail::text_of("is ", written, ", but here it is ", own));
  }

  /// Throws `CheckpointError` unless `own` has the checksum that `write_digest` wrote under `name`.
  template <class S>
  void expect_digest(std::string_view name, const S& own) {
    if (read<std::uint32_t>(name) != detail::digest_of(own)) {
      refuse(name, "is of other data, or of the same in another order");
    }
  }

  /// Throws `CheckpointError` for a reason of your own. `problem` follows the record's name in the
  /// message, as in "is too long".
  [[noreturn]] void refuse(std::string_view name, std::string_view problem) const {
    detail::fail_checkpoint(
        detail::printable(detail::text_of("does not fit: its '", prefix_, name, "' ", problem)));
  }

  /// Calls the `load` of `part`, on the records that `CheckpointWriter::save` wrote under `name`.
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

/// Reads a checkpoint without loading it into anything, to look at its records with `has` and
/// `read`. Throws `CheckpointError` if it is damaged, cut short or of a newer format.
/// @code
/// std::ifstream in{"method.candor", std::ios::binary};
/// auto reader = candor::open_checkpoint(in);
/// const auto saved_at = reader.read<candor::Index>("epoch");
/// @endcode
inline CheckpointReader open_checkpoint(std::istream& stream) {
  return detail::Reading::open(stream);
}

/// Restores a method or a label updater from what `save_checkpoint` wrote. `policy` must be of the
/// same kind as the saved one, and made from the same labels. It keeps its own loss and options. If
/// the checkpoint is damaged or does not fit, it throws `CheckpointError` and `policy` stays as it
/// was. On success the stream is left just after the checkpoint.
/// @code
/// auto resumed = candor::proden(candidates);
/// std::ifstream in{"method.candor", std::ios::binary};
/// candor::load_checkpoint(candor::par, resumed, in);
/// @endcode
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
