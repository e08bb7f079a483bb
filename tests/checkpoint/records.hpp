#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The format once more, from docs/reference/checkpoint-format.md alone, to check it and to forge
// files.
namespace test {

/// It goes on from the checksum of the bytes `before`.
inline std::uint32_t crc32(const std::string& bytes, std::uint32_t before = 0) {
  std::uint32_t rest = ~before;
  for (const char byte : bytes) {
    rest ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) rest = rest % 2 == 1 ? (rest / 2) ^ 0xedb88320U : rest / 2;
  }
  return ~rest;
}

inline std::string little_endian(std::uint64_t number, int bytes) {
  std::string result;
  for (int n = 0; n < bytes; ++n, number /= 256) result += static_cast<char>(number % 256);
  return result;
}

struct Record {
  std::string name;
  char kind;
  std::uint64_t entry_bytes;
  std::uint64_t rows;
  std::uint64_t columns;
  std::string entries;
};

inline std::string file_of(const std::vector<Record>& records, std::uint32_t format = 2) {
  std::string file;
  std::uint32_t checksum = 0;
  const auto seal = [&](const std::string& bytes) {
    checksum = crc32(bytes, checksum);
    file += bytes + little_endian(checksum, 4);
  };
  seal("\211CANDOR\n" + little_endian(format, 4));
  for (const Record& record : records) {
    seal(little_endian(record.rows, 8) + little_endian(record.columns, 8) + record.kind +
         little_endian(record.entry_bytes, 1) + little_endian(record.name.size(), 2));
    seal(record.name + record.entries);
  }
  seal(std::string(20, 0));
  return file;
}

inline std::vector<Record> records_of(const std::string& file) {
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::uint64_t value = 0;
    while (bytes-- > 0) value = 256 * value + static_cast<unsigned char>(file.at(at + bytes));
    return value;
  };
  std::vector<Record> records;
  for (std::size_t at = 16; number(at + 18, 2) > 0;) {
    Record record{file.substr(at + 24, number(at + 18, 2)),
                  file[at + 16],
                  number(at + 17, 1),
                  number(at, 8),
                  number(at + 8, 8),
                  {}};
    at += 24 + record.name.size();
    record.entries = file.substr(at, record.rows * record.columns * record.entry_bytes);
    at += record.entries.size() + 4;
    records.push_back(record);
  }
  return records;
}

}  // namespace test
