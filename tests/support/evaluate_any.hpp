#pragma once

#include "support/any_loss.hpp"

#ifdef CANDOR_TEST_ON_DEVICE
#include "cuda/rig.cuh"
#else
#include <candor/policies.hpp>

#include "support/executors.hpp"
#endif

namespace test {

template <class... Arguments>
auto evaluate_any([[maybe_unused]] const AnyExecutor& any, const Arguments&... arguments) {
#ifdef CANDOR_TEST_ON_DEVICE
  return evaluate_on_device(arguments...);
#else
  return std::visit([&](const auto& executor) { return candor::evaluate(executor, arguments...); },
                    any);
#endif
}

}  // namespace test
