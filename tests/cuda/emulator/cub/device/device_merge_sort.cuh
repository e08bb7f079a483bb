#pragma once

// Stands in for CUB's sort, by the standard library's.

#include <algorithm>

#include "cub/two_calls.hpp"

// NOLINTBEGIN: the names and signatures are CUB's.
namespace cub {

struct DeviceMergeSort {
  template <class Key, class Size, class Less>
  static cudaError_t SortKeys(void* memory, std::size_t& bytes, Key* keys, Size count, Less less,
                              cudaStream_t stream) {
    return emulator::in_two_calls(memory, bytes, stream,
                                  [=] { std::sort(keys, keys + count, less); });
  }
};

}  // namespace cub
// NOLINTEND
