#pragma once

// Stands in for CUDA's header of this name.

#include <Eigen/Core>

using __nv_bfloat16 = Eigen::bfloat16;  // NOLINT
