// The header of an IDX file: two zero bytes, a type code, the number of axes, and a big-endian
// 32-bit size for each axis.

#include "trainer/input/array.hpp"

namespace trainer {

ArrayHeader read_idx_header(InputFile& file, std::string_view start) {
  const auto type = [](Kind kind, Index size) {
    return ArrayHeader{kind, size, std::endian::big, false, {}};
  };
  ArrayHeader header = [&] {
    switch (start[2]) {
      case 0x08:
        return type(Kind::unsigned_integer, 1);
      case 0x09:
        return type(Kind::signed_integer, 1);
      case 0x0b:
        return type(Kind::signed_integer, 2);
      case 0x0c:
        return type(Kind::signed_integer, 4);
      case 0x0d:
        return type(Kind::floating, 4);
      case 0x0e:
        return type(Kind::floating, 8);
      default:
        file.refuse("is neither a .npy nor an IDX file: its type code is unknown");
    }
  }();
  header.shape.resize(static_cast<unsigned char>(start[3]));
  for (Index& size : header.shape) {
    for (const char byte : file.read(4, "the IDX header")) {
      size = size * 256 + static_cast<unsigned char>(byte);
    }
  }
  return header;
}

}  // namespace trainer
