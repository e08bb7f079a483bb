#pragma once

#include <cstddef>
#include <new>
#include <vector>

#include "candor/core/config.hpp"
#include "candor/core/huge_pages.hpp"

namespace candor::detail {

inline constexpr std::size_t cache_line = 64;

/// A large block starts on a huge page. Elements start uninitialised, so that the threads that fill
/// them share the page faults.
template <class T>
struct LargeAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  LargeAllocator() = default;
  template <class U>
  LargeAllocator(const LargeAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment_for(count));
    ask_for_huge_pages(memory, count * sizeof(T));
    return static_cast<T*>(memory);
  }

  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment_for(count)); }

  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }

  friend bool operator==(LargeAllocator, LargeAllocator) = default;

 private:
  static std::align_val_t alignment_for(std::size_t count) {
    return std::align_val_t{count * sizeof(T) >= huge_page ? huge_page : cache_line};
  }
};

template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

}  // namespace candor::detail
