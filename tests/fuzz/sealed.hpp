#pragma once

#include <stdexcept>
#include <string>

#include "checkpoint/records.hpp"

namespace test {

/// With checksums that fit, or a fuzzer would never get past them.
inline std::string sealed(const std::string& bytes) {
  try {
    return file_of(records_of(bytes));
  } catch (const std::out_of_range&) {
    return bytes;
  }
}

}  // namespace test
