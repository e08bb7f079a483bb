#pragma once

#include <array>
#include <variant>

#include <candor/cpu/parallel.hpp>
#include <candor/cpu/sequential.hpp>

#include "support/catch.hpp"

namespace test {

struct AnyExecutor : std::variant<candor::Sequential, candor::Parallel> {
  using variant::variant;
};

inline constexpr std::array<AnyExecutor, 2> executors{candor::seq, candor::par};

/// Calls `body` with each executor, as its own type.
template <class Body>
void on_every_executor(Body body) {
  for (const AnyExecutor& executor : executors) {
    CAPTURE(executor.index());
    std::visit(body, executor);
  }
}

}  // namespace test
