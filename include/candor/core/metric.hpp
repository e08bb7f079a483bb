#pragma once

#include <cstdint>

#include "candor/core/config.hpp"

namespace candor {

/// What the similarity of two rows is. Larger is always nearer.
enum class Metric : std::uint8_t {
  cosine,         ///< In [-1, 1]. A row of zeros has the similarity 0 to every row.
  inner_product,  ///< The dot product.
  euclidean,      ///< Minus the distance.
};

}  // namespace candor
