#pragma once

#include <functional>

namespace candor {

/// An optional callback that a long computation calls with the share of its work that is done, from
/// 0 to 1. Calls come one at a time, from any thread. Work that ends early may stop short of 1.
using OnProgress = std::function<void(double share)>;

}  // namespace candor
