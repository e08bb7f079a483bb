#pragma once

#include <string_view>

namespace binding {

/// Whether this CPU and its operating system run the module `_core_<name>`.
inline bool supports(std::string_view name) {
#ifdef __x86_64__
  if (name == "avx2")
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
  if (name == "avx512") {
    return __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  }
#endif
  return name == "baseline";
}

}  // namespace binding
