#pragma once

// Candor takes Eigen's matrices and vectors as they are. `as_eigen` is for the other direction.
#include "candor/math/eigen.hpp"
