#pragma once

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

// libFuzzer's entry points, for the one file of a program that defines these two functions.
namespace test {

/// Sound inputs to start from.
std::vector<std::string> seeds();

/// It must end normally, whatever the bytes.
void try_input(const std::string& bytes);

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace test

// NOLINTBEGIN(readability-identifier-naming, misc-definitions-in-headers, concurrency-mt-unsafe)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  if (std::getenv("CANDOR_WRITE_SEEDS") == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : test::seeds()) {
    std::ofstream{"seed-" + std::to_string(number++), std::ios::binary} << seed;
  }
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  test::try_input({data, data + size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, misc-definitions-in-headers, concurrency-mt-unsafe)
