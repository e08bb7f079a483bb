#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include <cublas_v2.h>

#include "candor/core/view.hpp"
#include "candor/cuda/error.cuh"

namespace candor::detail {

/// The library's only use of cuBLAS.
class DotProducts {
 public:
  explicit DotProducts(cudaStream_t stream) {
    cublasHandle_t handle = nullptr;
    check("cublasCreate", cublasCreate(&handle));
    handle_.reset(handle);
    check("cublasSetStream", cublasSetStream(handle, stream));
  }

  /// `products(i, j)` becomes that of row i of `a` and row j of `b`. All have adjacent columns. It
  /// is in full float even where the environment allows TF32, for which the search's bound is too
  /// tight.
  void operator()(MatrixView<const float> a, MatrixView<const float> b,
                  MatrixView<float> products) const {
    const auto size = [](Index count) { return static_cast<int>(count); };
    const float one = 1;
    const float zero = 0;
    // cuBLAS is column-major, and so sees the transpose of each matrix.
    check("cublasGemmEx",
          cublasGemmEx(handle_.get(), CUBLAS_OP_T, CUBLAS_OP_N, size(b.rows()), size(a.rows()),
                       size(a.columns()), &one, b.data(), CUDA_R_32F, size(b.row_stride()),
                       a.data(), CUDA_R_32F, size(a.row_stride()), &zero, products.data(),
                       CUDA_R_32F, size(products.row_stride()), CUBLAS_COMPUTE_32F_PEDANTIC,
                       CUBLAS_GEMM_DEFAULT));
  }

 private:
  struct Destroy {
    void operator()(cublasHandle_t handle) const {
      const cublasStatus_t outcome = cublasDestroy(handle);
      if (outcome != CUBLAS_STATUS_SUCCESS)
        warn_of_failure("cublasDestroy", cublasGetStatusString(outcome));
    }
  };

  static void check(const char* call, cublasStatus_t outcome) {
    if (outcome == CUBLAS_STATUS_SUCCESS) return;
    throw CudaError{std::string{call} + ": " + cublasGetStatusString(outcome)};
  }

  std::unique_ptr<std::remove_pointer_t<cublasHandle_t>, Destroy> handle_;
};

}  // namespace candor::detail
