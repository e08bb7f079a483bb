#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <vector>

#include "trainer/classifier.hpp"
#include "trainer/dataset.hpp"

namespace trainer {

/// All that it takes to predict for new rows.
struct Model {
  Schema schema;
  Link link = Link::softmax;
  std::vector<Learner> learners{};
  std::optional<WeightedPool> pool{};

  /// Refuses a file that is damaged, of a newer format, or no model.
  static Model read(const std::filesystem::path& path);
  void write(std::ostream& file);

  [[nodiscard]] Classifier classifier() { return {learners, link, pool ? &*pool : nullptr}; }
};

}  // namespace trainer
