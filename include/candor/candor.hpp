#pragma once

// The whole CPU library. The headers under interop/ are opt-in.

#include "candor/cpu/parallel.hpp"
#include "candor/cpu/sequential.hpp"
#include "candor/policies.hpp"
