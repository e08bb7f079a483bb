#pragma once

// Stands in for cuBLAS: one product of column-major matrices in float, by plain loops.

#include "cuda_runtime.h"

// NOLINTBEGIN: the names and signatures are cuBLAS's.
enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS,
  CUBLAS_STATUS_INVALID_VALUE,
  CUBLAS_STATUS_INTERNAL_ERROR
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum cudaDataType { CUDA_R_32F };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F_PEDANTIC };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT };

using cublasHandle_t = cudaStream_t*;

inline const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "invalid argument" : "a planned failure";
}

inline cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (emulator::fails_now()) return CUBLAS_STATUS_INTERNAL_ERROR;
  *handle = new cudaStream_t{};
  return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = stream;
  return emulator::fails_now() ? CUBLAS_STATUS_INTERNAL_ERROR : CUBLAS_STATUS_SUCCESS;
}

/// C = alpha op(A) op(B) + beta C, where C is m x n and the sums have k terms.
inline cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t of_a,
                                   cublasOperation_t of_b, int m, int n, int k, const float* alpha,
                                   const float* a, cudaDataType, int lda, const float* b,
                                   cudaDataType, int ldb, const float* beta, float* c, cudaDataType,
                                   int ldc, cublasComputeType_t, cublasGemmAlgo_t) {
  if (lda < (of_a == CUBLAS_OP_N ? m : k) || ldb < (of_b == CUBLAS_OP_N ? k : n) || ldc < m) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const auto multiply = [=, scale = *alpha, kept = *beta] {
    for (long j = 0; j < n; ++j) {
      for (long i = 0; i < m; ++i) {
        float sum = 0;
        for (long l = 0; l < k; ++l) {
          sum += a[of_a == CUBLAS_OP_N ? i + l * lda : l + i * lda] *
                 b[of_b == CUBLAS_OP_N ? l + j * ldb : j + l * ldb];
        }
        c[i + j * ldc] = scale * sum + (kept != 0 ? kept * c[i + j * ldc] : 0);
      }
    }
  };
  return emulator::enqueue(*handle, multiply) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                             : CUBLAS_STATUS_INTERNAL_ERROR;
}
// NOLINTEND
