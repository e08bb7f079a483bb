#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "candor/core/config.hpp"

namespace candor::detail {

static_assert(std::endian::native == std::endian::little,
              "candor: checkpoints need a little-endian processor");

/// The CRC-32 of zlib and PNG, eight bytes at a time.
class Checksum {
 public:
  void add(std::span<const std::byte> bytes) {
    static const Tables tables = make_tables();
    for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes.data(), 8);
      word ^= state_;
      const auto term = [&](unsigned n) { return tables[7 - n][(word >> (8 * n)) & 0xffU]; };
      state_ = term(0) ^ term(1) ^ term(2) ^ term(3) ^ term(4) ^ term(5) ^ term(6) ^ term(7);
    }
    for (const std::byte byte : bytes) {
      state_ = (state_ >> 8U) ^ tables[0][(state_ ^ static_cast<std::uint32_t>(byte)) & 0xffU];
    }
  }

  [[nodiscard]] std::uint32_t value() const { return ~state_; }

 private:
  /// Table n has the remainder of each byte with n zero bytes after it.
  using Tables = std::array<std::array<std::uint32_t, 256>, 8>;

  static Tables make_tables() {
    Tables tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t rest = byte;
      for (auto& table : tables) {
        for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1U) ^ ((rest & 1U) * 0xedb88320U);
        table[byte] = rest;
      }
    }
    return tables;
  }

  std::uint32_t state_ = 0xffffffffU;
};

}  // namespace candor::detail
