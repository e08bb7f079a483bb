#pragma once

// Stands in for CUDA's header of this name.

#include <Eigen/Core>

using __half = Eigen::half;  // NOLINT
