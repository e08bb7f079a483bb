#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <istream>
#include <limits>
#include <map>
#include <ostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "candor/checkpoint/checksum.hpp"
#include "candor/core/checks.hpp"

// The bytes of a checkpoint, which docs/reference/checkpoint-format.md describes: a list of named
// matrices.
namespace candor {

/// Thrown when a checkpoint cannot be written or is refused. The object that was being saved or
/// loaded is then as it was.
class CheckpointError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

inline constexpr std::string_view checkpoint_magic = "\211CANDOR\n";
inline constexpr std::uint32_t checkpoint_format = 2;

template <class... Parts>
[[noreturn]] CANDOR_NOINLINE void fail_checkpoint(const Parts&... parts) {
  throw CheckpointError{text_of("the checkpoint ", parts...)};
}

/// What a record holds, laid out as in the file.
struct RecordHeader {
  Index rows;
  Index columns;
  /// 't' for text, 'b' for booleans, and else 'i', 'u' or 'f'.
  char kind;
  std::uint8_t entry_bytes;
  std::uint16_t name_bytes;

  /// Without the padding.
  static constexpr std::size_t bytes = 20;

  template <class T>
  static constexpr RecordHeader of(Shape shape) {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8,
                  "candor: a checkpoint holds texts, and numbers of up to 8 bytes");
    char kind = std::is_signed_v<T> ? 'i' : 'u';
    if (std::is_floating_point_v<T>) kind = 'f';
    if (std::is_same_v<T, bool>) kind = 'b';
    if (std::is_same_v<T, char>) kind = 't';
    return {shape.rows, shape.columns, kind, sizeof(T), 0};
  }

  [[nodiscard]] std::string type() const { return text_of(std::string(1, kind), entry_bytes); }
};

struct Record {
  RecordHeader header;
  std::vector<std::byte> bytes;

  template <class T>
  [[nodiscard]] T at(Index row, Index column) const {
    // Not every byte is a bool.
    std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> value{};
    std::memcpy(&value, bytes.data() + (row * header.columns + column) * Index{sizeof(T)},
                sizeof(T));
    return static_cast<T>(value);
  }
};

using Records = std::map<std::string, Record>;

template <class T>
std::span<const std::byte> bytes_in(const T& value) {
  return std::as_bytes(std::span{&value, 1});
}

/// Calls `use(bytes)` with the entries of `values` row by row, in pieces.
template <class T, class Use>
void each_piece(MatrixView<const T> values, Use use) {
  std::array<T, 1024> piece{};
  std::size_t count = 0;
  const auto flush = [&] { use(std::as_bytes(std::span{piece}.first(std::exchange(count, 0)))); };
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < values.columns(); ++j) {
      piece[count++] = values(i, j);
      if (count == piece.size()) flush();
    }
  }
  flush();
}

class RecordOutput {
 public:
  explicit RecordOutput(std::ostream& stream) : stream_{&stream} {
    put(std::as_bytes(std::span{checkpoint_magic}));
    put(bytes_in(checkpoint_format));
    seal();
  }

  /// `name` is not empty, and has fewer than 2^16 bytes.
  template <class T>
  void add(std::string_view name, MatrixView<const T> values) {
    RecordHeader header = RecordHeader::of<T>(shape_of(values));
    header.name_bytes = static_cast<std::uint16_t>(name.size());
    begin(header);
    put(std::as_bytes(std::span{name}));
    each_piece(values, [&](auto bytes) { put(bytes); });
    seal();
  }

  void finish() {
    begin({});
    guarded([&] { stream_->flush(); });
  }

 private:
  void begin(const RecordHeader& header) {
    put(bytes_in(header).first(RecordHeader::bytes));
    seal();
  }

  void put(std::span<const std::byte> bytes) {
    checksum_.add(bytes);
    write(bytes);
  }

  void seal() { write(bytes_in(checksum_.value())); }

  void write(std::span<const std::byte> bytes) {
    guarded(
        [&] { stream_->write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)); });
  }

  /// The same error, whether the stream throws or not.
  template <class Use>
  void guarded(Use use) {
    try {
      use();
    } catch (const std::ios::failure& error) {
      fail_checkpoint("cannot be written: ", error.what());
    }
    if (stream_->fail()) fail_checkpoint("cannot be written: the stream is closed, full or broken");
  }

  std::ostream* stream_;
  Checksum checksum_;
};

/// Takes exactly one checkpoint from a stream, and believes no size before its checksum.
class RecordInput {
 public:
  explicit RecordInput(std::istream& stream) : stream_{&stream} {
    if (stream.fail()) fail_checkpoint("cannot be read: the stream is closed or broken");
    for (const char expected : checkpoint_magic) {
      if (take<char>() != expected) fail_checkpoint("is none: it does not begin as Candor's do");
    }
    const auto format = take<std::uint32_t>();
    check_seal();
    if (format > checkpoint_format) {
      fail_checkpoint("has the format ", format,
                      ", and needs a newer Candor: this one reads up to ", checkpoint_format);
    }
    if (format == 0) fail_damaged();
  }

  Records records() {
    Records all;
    for (RecordHeader header = take_header(); header.name_bytes > 0; header = take_header()) {
      std::string name(header.name_bytes, ' ');
      get(std::as_writable_bytes(std::span{name}));
      Record record{header, take_bytes(header.rows * header.columns * header.entry_bytes)};
      check_seal();
      if (!all.emplace(std::move(name), std::move(record)).second) fail_damaged();
    }
    return all;
  }

 private:
  [[noreturn]] void fail_damaged() const {
    fail_checkpoint("is damaged within its first ", position_, " bytes");
  }

  RecordHeader take_header() {
    RecordHeader header{};
    get(std::as_writable_bytes(std::span{&header, 1}).first(RecordHeader::bytes));
    check_seal();
    constexpr Index most = std::numeric_limits<Index>::max() / 256;
    const Index width = std::max<Index>(header.columns, 1);
    if (header.rows < 0 || header.columns < 0 || header.rows > most / width) fail_damaged();
    return header;
  }

  /// Memory grows with what has arrived, and not with what is announced.
  std::vector<std::byte> take_bytes(Index count) {
    std::vector<std::byte> bytes;
    for (auto left = static_cast<std::size_t>(count); left > 0;) {
      const std::size_t size = bytes.size();
      const std::size_t more = std::min(left, std::max(15 * size, std::size_t{1} << 20U));
      bytes.reserve(size + more);
      bytes.resize(size + more);
      get(std::span{bytes}.subspan(size));
      left -= more;
    }
    return bytes;
  }

  template <class T>
  T take() {
    T value{};
    get(std::as_writable_bytes(std::span{&value, 1}));
    return value;
  }

  void get(std::span<std::byte> bytes) {
    read(bytes);
    checksum_.add(bytes);
  }

  void check_seal() {
    std::uint32_t seal = 0;
    read(std::as_writable_bytes(std::span{&seal, 1}));
    if (seal != checksum_.value()) fail_damaged();
  }

  void read(std::span<std::byte> bytes) {
    try {
      stream_->read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    } catch (const std::ios::failure&) {  // NOLINT(*-empty-catch): its state says as much.
    }
    position_ += stream_->gcount();
    if (stream_->bad()) fail_checkpoint("cannot be read past its first ", position_, " bytes");
    if (stream_->fail()) fail_checkpoint("is cut short after ", position_, " bytes");
  }

  std::istream* stream_;
  Checksum checksum_;
  Index position_ = 0;
};

}  // namespace detail
}  // namespace candor
