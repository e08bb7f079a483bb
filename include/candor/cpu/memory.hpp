#pragma once

#include <cstddef>
#include <new>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "candor/core/config.hpp"

namespace candor::detail {

inline constexpr std::size_t cache_line = 64;

inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

/// A large block asks for huge pages, with which first touching it and reading it at random both
/// cost far less. Elements start uninitialised, so that the threads that fill them share the page
/// faults.
template <class T>
struct LargeAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  LargeAllocator() = default;
  template <class U>
  LargeAllocator(const LargeAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment_for(count));
#ifdef MADV_HUGEPAGE
    // It is only advice, so a refusal is no error.
    if (is_large(count)) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
#endif
    return static_cast<T*>(memory);
  }

  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment_for(count)); }

  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }

  friend bool operator==(LargeAllocator, LargeAllocator) = default;

 private:
  static constexpr std::size_t huge_page = std::size_t{2} << 20U;

  static bool is_large(std::size_t count) { return count * sizeof(T) >= huge_page; }
  static std::align_val_t alignment_for(std::size_t count) {
    return std::align_val_t{is_large(count) ? huge_page : cache_line};
  }
};

template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

}  // namespace candor::detail
