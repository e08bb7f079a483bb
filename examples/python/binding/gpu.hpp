#pragma once

#include <memory>

#include "criteria.hpp"

// The package links gpu.cu or no_gpu.cpp.
namespace binding {

class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual void evaluate(const Place& place, const Loss& loss, const Call& call) const = 0;
  virtual void log_probabilities(const Place& place, const Loss& loss, const Array& logits,
                                 const Array& output) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Method> copy_of(const Place& place,
                                                        const HostState& state) const = 0;
};

/// Null in a build without CUDA.
const Gpu* find_gpu();

inline const Gpu& gpu() {
  if (const Gpu* found = find_gpu()) return *found;
  candor::detail::fail("candor", "this build has no CUDA");
}

}  // namespace binding
