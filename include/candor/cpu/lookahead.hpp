#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "candor/core/view.hpp"
#include "candor/cpu/memory.hpp"

namespace candor::detail {

/// The rows that a kernel will load and store next. Each of its loops fetches one of them as it
/// goes, so that waiting for memory overlaps with arithmetic rather than alternating with it.
class Lookahead {
 public:
  /// Addresses are numbers here, since they may lie past the end of a matrix.
  struct Stream {
    std::uintptr_t address;
    std::uintptr_t step;

    void advance() {
      prefetch(std::bit_cast<const void*>(address));
      address += step;
    }
  };

  /// Notes the row after `row`, which will be needed `width` entries at a time.
  template <class U>
  void expect(const MatrixView<U>& matrix, Index row, Index width) {
    if (matrix.row_stride() == 0 || matrix.column_stride() != 1) return;
    expect(&matrix(row, 0), matrix.row_stride(), width);
  }

  template <class U>
  void expect(const U* row, Index stride, Index width) {
    const auto bytes = [](Index count) { return static_cast<std::uintptr_t>(count) * sizeof(U); };
    streams_[top_++ % capacity] = {std::bit_cast<std::uintptr_t>(row) + bytes(stride),
                                   bytes(width)};
    waiting_ = std::min(waiting_ + 1, capacity);
  }

  /// The latest row noted, or else a stream that stays in the cache.
  Stream take() {
    if (waiting_ == 0) return {std::bit_cast<std::uintptr_t>(this), 0};
    --waiting_;
    return streams_[--top_ % capacity];
  }

 private:
  static constexpr std::size_t capacity = 8;

  std::array<Stream, capacity> streams_{};
  std::size_t top_ = 0;
  std::size_t waiting_ = 0;
};

}  // namespace candor::detail
