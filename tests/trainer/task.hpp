#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include <candor/core/random.hpp>
#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "trainer/files.hpp"

namespace test {

struct Task : TemporaryFolder {
  // Batches of 128 and of 256 both leave one row over.
  static constexpr int rows = 257;

  static constexpr const char* files = "--features x.npy --test-features x.npy --out out ";

  /// Three clouds and a constant feature. A fifth of the labels are wrong; each set has two
  /// classes.
  Task() {
    candor::Random random{1};
    std::vector<double> x;
    std::vector<double> truth;
    std::vector<double> noisy;
    std::vector<double> mask;
    for (int i = 0; i < rows; ++i) {
      const int label = i % 3;
      const int other = (label + 1 + static_cast<int>(random.below(2))) % 3;
      truth.push_back(label);
      noisy.push_back(random.uniform() < 0.2 ? other : label);
      for (int j = 0; j < 3; ++j) {
        x.push_back((j == label ? 1 : 0) + 0.02 * random.normal());
        mask.push_back(j == label || j == other ? 1 : 0);
      }
      x.push_back(5);
    }
    write("x.npy", npy("<f4", "257, 4", bytes_of<float>(x)));
    write("truth.npy", npy("<i4", "257,", bytes_of<int>(truth)));
    write("y.npy", npy("<i4", "257,", bytes_of<int>(noisy)));
    write("sets.npy", npy("|b1", "257, 3", bytes_of<bool>(mask)));
  }

  [[nodiscard]] bool run(const std::string& program, const std::string& arguments) const {
    const std::string command =
        "cd '" + path().string() + "' && '" + program + "' " + arguments + " >stdout 2>stderr";
    return std::system(command.c_str()) == 0;  // NOLINT(cert-env33-c, concurrency-mt-unsafe)
  }

  [[nodiscard]] bool train(const std::string& arguments) const {
    return run(CANDOR_TRAIN, files + arguments);
  }

  [[nodiscard]] nlohmann::json summary() const {
    return nlohmann::json::parse(read("out/summary.json"));
  }
};

}  // namespace test
