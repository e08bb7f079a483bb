#pragma once

#include <cstdint>
#include <span>

#include "trainer/learner.hpp"

namespace trainer {

/// How logits become probabilities: as the library's loss of that name has it, with its default
/// options. Model files hold these numbers.
enum class Link : std::uint8_t { softmax = 0, sparse = 1, evidential = 2 };

/// What predictions come from. Only evidential networks come several at a time.
struct Classifier {
  std::span<Learner> learners;
  Link link;
};

}  // namespace trainer
