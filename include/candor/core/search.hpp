#pragma once

#include "candor/core/config.hpp"

namespace candor::detail {

/// The first of 0 ... count for which `is_before(i)` fails, where it holds for a leading run.
/// Kernels need it because nvcc silently miscompiles the standard library's binary searches.
template <class IsBefore>
constexpr Index partition_point(Index count, IsBefore is_before) {
  Index first = 0;
  while (count > 0) {
    const Index half = count / 2;
    const bool before = is_before(first + half);
    first += before ? half + 1 : 0;
    count = before ? count - half - 1 : half;
  }
  return first;
}

}  // namespace candor::detail
