#include "trainer/output/png.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <string_view>

namespace trainer {
namespace {

const Bytef* zlib_bytes(const std::string& text) {
  return reinterpret_cast<const Bytef*>(text.data());
}

std::string big_endian(std::uint64_t number) {
  std::string bytes;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body + big_endian(crc32_z(0, zlib_bytes(body), body.size()));
}

std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, 0);
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, zlib_bytes(bytes), bytes.size()) !=
      Z_OK) {
    throw std::bad_alloc{};
  }
  packed.resize(size);
  return packed;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view letters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t n = 0; n < 3; ++n) {
      bits = bits << 8U | (n < group.size() ? static_cast<unsigned char>(group[n]) : 0U);
    }
    for (std::size_t n = 0; n < 4; ++n) {
      text += n <= group.size() ? letters[bits >> (18 - 6 * n) & 63U] : '=';
    }
  }
  return text;
}

}  // namespace

std::string picture_address(const Pictures& pictures, Index row) {
  const auto& [height, width, channels, pixels] = pictures;
  const Index step = (std::max(height, width) + 127) / 128;
  std::string lines;
  for (Index y = 0; y < height; y += step) {
    lines += '\0';  // No filter.
    for (Index x = 0; x < width; x += step) {
      const std::uint8_t* pixel = &pixels(row, (y * width + x) * channels);
      lines.append(pixel, pixel + channels);
    }
  }
  const auto side = [&](Index size) {
    return big_endian(static_cast<std::uint64_t>((size + step - 1) / step));
  };
  // PNG's colour types are 0 for grey, 2 for colour and 6 with opacity.
  const auto colour_type = static_cast<char>(channels == 4 ? 6 : channels - 1);
  const std::string header = side(width) + side(height) + std::string{8, colour_type, 0, 0, 0};
  return "data:image/png;base64," + base64("\x89PNG\r\n\x1a\n" + chunk("IHDR", header) +
                                           chunk("IDAT", deflated(lines)) + chunk("IEND", ""));
}

}  // namespace trainer
