#pragma once

// The whole CUDA library, for a file that nvcc compiles. docs/cuda.md is its manual.

#include "candor/cuda/executor.cuh"
#include "candor/cuda/label/candidate_weights.cuh"
#include "candor/cuda/label/knn_pseudo_labeller.cuh"
#include "candor/cuda/label/plain_labels.cuh"
#include "candor/cuda/label/pls_prior.cuh"
#include "candor/cuda/label/transition_em.cuh"
#include "candor/cuda/method.cuh"
#include "candor/cuda/neighbours/exact_search.cuh"
#include "candor/cuda/transfer.cuh"
#include "candor/policies.hpp"
