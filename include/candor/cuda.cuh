#pragma once

// The whole CUDA library, for a file that nvcc compiles. docs/guides/gpu.md is its manual.

#include "candor/cuda/executor.cuh"
#include "candor/cuda/neighbours/exact_search.cuh"
#include "candor/cuda/transfer.cuh"
#include "candor/policies.hpp"
