#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace test {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

inline Texts split(const std::string& text, char separator) {
  Texts parts;
  std::istringstream stream{text};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// A folder that lasts as long as a test.
class TemporaryFolder {
 public:
  TemporaryFolder() { fs::create_directories(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  fs::path write(const std::string& name, const std::string& bytes) const {  // NOLINT(*-nodiscard)
    std::ofstream{path_ / name, std::ios::binary} << bytes;
    return path_ / name;
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream{path_ / name, std::ios::binary}.rdbuf();
    return text.str();
  }

 private:
  fs::path path_ =
      fs::temp_directory_path() / ("candor-test-" + std::to_string(std::random_device{}()));
};

template <class T>
std::string bytes_of(const std::vector<double>& values, std::endian order = std::endian::little) {
  std::string bytes;
  for (const double value : values) {
    auto raw = std::bit_cast<std::array<char, sizeof(T)>>(static_cast<T>(value));
    if (order != std::endian::native) std::reverse(raw.begin(), raw.end());
    bytes.append(raw.data(), raw.size());
  }
  return bytes;
}

inline std::string npy_with_header(const std::string& header, const std::string& data,
                                   char version = 1) {
  const std::vector size{static_cast<double>(header.size() + 1)};
  return std::string{"\x93NUMPY"} + version + '\0' +
         (version == 1 ? bytes_of<std::uint16_t>(size) : bytes_of<std::uint32_t>(size)) + header +
         '\n' + data;
}

inline std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                       bool fortran = false) {
  return npy_with_header("{'descr': '" + type + "', 'fortran_order': " +
                             (fortran ? "True" : "False") + ", 'shape': (" + shape + "), }",
                         data);
}

inline std::string idx(char type, const std::vector<double>& shape, const std::string& data) {
  return std::string{0, 0, type, static_cast<char>(shape.size())} +
         bytes_of<std::uint32_t>(shape, std::endian::big) + data;
}

}  // namespace test
