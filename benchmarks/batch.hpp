#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include <candor/core/supervision.hpp>

namespace bench {

using candor::Index;
using candor::Matrix;

/// Normal logits of deviation 3, with labels, and sets that hold a tenth of the other classes.
struct Batch {
  Matrix<float> logits;
  Matrix<float> output;
  /// A second head.
  Matrix<float> noisy;
  Matrix<float> noisy_output;
  double value = 0;
  std::vector<Index> ids;
  std::vector<Index> labels;
  Matrix<std::uint8_t> candidates;
  Matrix<float> targets;

  Batch(Index rows, Index classes);

  [[nodiscard]] auto partial() const {
    return candor::Supervision{candor::Targets{targets}, candor::Candidates{candidates}};
  }

  /// For the peers.
  void write(const std::filesystem::path& folder) const;
};

}  // namespace bench
