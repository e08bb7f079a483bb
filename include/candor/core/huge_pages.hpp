#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "candor/core/config.hpp"

namespace candor::detail {

inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// With huge pages, first touching a large block and reading it at random both cost far less. It is
/// only advice, so a refusal is no error.
inline void ask_for_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  const std::size_t gap = -std::bit_cast<std::uintptr_t>(block) % huge_page;
  if (bytes >= gap + huge_page) {
    madvise(static_cast<char*>(block) + gap, (bytes - gap) / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace candor::detail
