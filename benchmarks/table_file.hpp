#pragma once

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include <candor/core/matrix.hpp>

// Tables that pass between the benchmarks and compare.py on one machine: the numbers of rows and of
// columns as int64, and then the entries row by row.
namespace bench {

/// Where they lie, or nothing if compare.py is not the caller.
inline std::filesystem::path data_folder() {
  const char* folder = std::getenv("CANDOR_BENCHMARK_DATA");  // NOLINT(concurrency-mt-unsafe)
  return folder != nullptr ? folder : "";
}

template <class T>
std::streamsize bytes_in(const candor::Matrix<T>& table) {
  return table.rows() * table.columns() * std::streamsize{sizeof(T)};
}

template <class T>
void write_table(const std::filesystem::path& path, const candor::Matrix<T>& table) {
  const std::array shape{table.rows(), table.columns()};
  const std::filesystem::path draft = path.string() + ".part";
  std::ofstream file{draft, std::ios::binary};
  file.write(reinterpret_cast<const char*>(shape.data()), sizeof shape);
  file.write(reinterpret_cast<const char*>(table.data()), bytes_in(table));
  file.close();
  if (!file) throw std::runtime_error{"cannot write " + path.string()};
  std::filesystem::rename(draft, path);
}

template <class T = float>
candor::Matrix<T> read_table(const std::filesystem::path& path) {
  std::array<candor::Index, 2> shape{};
  std::ifstream file{path, std::ios::binary};
  file.read(reinterpret_cast<char*>(shape.data()), sizeof shape);
  candor::Matrix<T> table(shape[0], shape[1]);
  file.read(reinterpret_cast<char*>(table.data()), bytes_in(table));
  if (!file) throw std::runtime_error{"cannot read " + path.string()};
  return table;
}

}  // namespace bench
