// cuBLAS's matrix products, and the few calls on vectors that often go with them.
#pragma once

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#define CUBLAS_API_H_

using cublasHandle_t = struct cublasContext*;

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_NOT_INITIALIZED = 1,
  CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_ARCH_MISMATCH = 8,
  CUBLAS_STATUS_MAPPING_ERROR = 11,
  CUBLAS_STATUS_EXECUTION_FAILED = 13,
  CUBLAS_STATUS_INTERNAL_ERROR = 14,
  CUBLAS_STATUS_NOT_SUPPORTED = 15,
  CUBLAS_STATUS_LICENSE_ERROR = 16
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasGemmAlgo_t {
  CUBLAS_GEMM_DFALT = -1,
  CUBLAS_GEMM_DEFAULT = -1,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99
};
enum cublasMath_t {
  CUBLAS_DEFAULT_MATH,
  CUBLAS_TENSOR_OP_MATH,
  CUBLAS_PEDANTIC_MATH,
  CUBLAS_TF32_TENSOR_OP_MATH
};
enum cublasComputeType_t {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC = 69,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF = 75,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77
};

namespace cb::detail {

/// The type of alpha and beta. Older programs give it in place of a `cublasComputeType_t`.
struct blas_scalar {
  cudaDataType type;

  blas_scalar(cudaDataType given) : type(given) {}
  blas_scalar(cublasComputeType_t compute)
      : type(compute == CUBLAS_COMPUTE_16F   ? CUDA_R_16F
             : compute == CUBLAS_COMPUTE_64F ? CUDA_R_64F
             : compute == CUBLAS_COMPUTE_32I ? CUDA_R_32I
                                             : CUDA_R_32F) {}
};

/// `y = alpha * x`, and `+ y` if it keeps that.
cublasStatus_t scale_and_add(cublasHandle_t handle, cudaDataType type, int count, const void* alpha,
                             const void* x, int x_step, bool keeps_y, void* y, int y_step);
cublasStatus_t dot_product(cublasHandle_t handle, cudaDataType type, int count, const void* x,
                           int x_step, const void* y, int y_step, void* result);

}  // namespace cb::detail

cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
const char* cublasGetStatusName(cublasStatus_t status);
inline const char* cublasGetStatusString(cublasStatus_t status) {
  return cublasGetStatusName(status);
}

cublasStatus_t cublasSetMatrix(int rows, int columns, int bytes, const void* from, int from_step,
                               void* to, int to_step);
cublasStatus_t cublasGetMatrix(int rows, int columns, int bytes, const void* from, int from_step,
                               void* to, int to_step);
inline cublasStatus_t cublasSetVector(int count, int bytes, const void* from, int from_step,
                                      void* to, int to_step) {
  return cublasSetMatrix(1, count, bytes, from, from_step, to, to_step);
}
inline cublasStatus_t cublasGetVector(int count, int bytes, const void* from, int from_step,
                                      void* to, int to_step) {
  return cublasGetMatrix(1, count, bytes, from, from_step, to, to_step);
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,
    const void* alpha, const void* a, cudaDataType a_type, int lda, long long a_stride,
    const void* b, cudaDataType b_type, int ldb, long long b_stride, const void* beta, void* c,
    cudaDataType c_type, int ldc, long long c_stride, int batches, cb::detail::blas_scalar scalar,
    cublasGemmAlgo_t algorithm);

/// The three arrays of pointers are in device memory.
cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t a_op,
                                   cublasOperation_t b_op, int m, int n, int k, const void* alpha,
                                   const void* const* a, cudaDataType a_type, int lda,
                                   const void* const* b, cudaDataType b_type, int ldb,
                                   const void* beta, void* const* c, cudaDataType c_type, int ldc,
                                   int batches, cb::detail::blas_scalar scalar,
                                   cublasGemmAlgo_t algorithm);

inline cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_op,
                                   cublasOperation_t b_op, int m, int n, int k, const void* alpha,
                                   const void* a, cudaDataType a_type, int lda, const void* b,
                                   cudaDataType b_type, int ldb, const void* beta, void* c,
                                   cudaDataType c_type, int ldc, cb::detail::blas_scalar scalar,
                                   cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, a_op, b_op, m, n, k, alpha, a, a_type, lda, 0, b,
                                    b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, scalar, algorithm);
}

inline cublasStatus_t cublasSgemmEx(cublasHandle_t handle, cublasOperation_t a_op,
                                    cublasOperation_t b_op, int m, int n, int k, const float* alpha,
                                    const void* a, cudaDataType a_type, int lda, const void* b,
                                    cudaDataType b_type, int ldb, const float* beta, void* c,
                                    cudaDataType c_type, int ldc) {
  return cublasGemmEx(handle, a_op, b_op, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                      c_type, ldc, CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define CB_PRODUCTS(letter, T, type)                                                               \
  inline cublasStatus_t cublas##letter##gemm(                                                      \
      cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,  \
      const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {    \
    return cublasGemmEx(handle, a_op, b_op, m, n, k, alpha, a, type, lda, b, type, ldb, beta, c,   \
                        type, ldc, type, CUBLAS_GEMM_DEFAULT);                                     \
  }                                                                                                \
  inline cublasStatus_t cublas##letter##gemmStridedBatched(                                        \
      cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,  \
      const T* alpha, const T* a, int lda, long long a_stride, const T* b, int ldb,                \
      long long b_stride, const T* beta, T* c, int ldc, long long c_stride, int batches) {         \
    return cublasGemmStridedBatchedEx(handle, a_op, b_op, m, n, k, alpha, a, type, lda, a_stride,  \
                                      b, type, ldb, b_stride, beta, c, type, ldc, c_stride,        \
                                      batches, type, CUBLAS_GEMM_DEFAULT);                         \
  }                                                                                                \
  inline cublasStatus_t cublas##letter##gemmBatched(                                               \
      cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,  \
      const T* alpha, const T* const* a, int lda, const T* const* b, int ldb, const T* beta,       \
      T* const* c, int ldc, int batches) {                                                         \
    return cublasGemmBatchedEx(handle, a_op, b_op, m, n, k, alpha, (const void* const*)a, type,    \
                               lda, (const void* const*)b, type, ldb, beta, (void* const*)c, type, \
                               ldc, batches, type, CUBLAS_GEMM_DEFAULT);                           \
  }

#define CB_VECTOR_CALLS(letter, T, type)                                                       \
  inline cublasStatus_t cublas##letter##gemv(                                                  \
      cublasHandle_t handle, cublasOperation_t op, int m, int n, const T* alpha, const T* a,   \
      int lda, const T* x, int x_step, const T* beta, T* y, int y_step) {                      \
    const bool is_plain = op == CUBLAS_OP_N;                                                   \
    return cublas##letter##gemm(handle, CUBLAS_OP_N, is_plain ? CUBLAS_OP_T : CUBLAS_OP_N, 1,  \
                                is_plain ? m : n, is_plain ? n : m, alpha, x, x_step, a, lda,  \
                                beta, y, y_step);                                              \
  }                                                                                            \
  inline cublasStatus_t cublas##letter##axpy(cublasHandle_t handle, int count, const T* alpha, \
                                             const T* x, int x_step, T* y, int y_step) {       \
    return cb::detail::scale_and_add(handle, type, count, alpha, x, x_step, true, y, y_step);  \
  }                                                                                            \
  inline cublasStatus_t cublas##letter##scal(cublasHandle_t handle, int count, const T* alpha, \
                                             T* x, int step) {                                 \
    return cb::detail::scale_and_add(handle, type, count, alpha, x, step, false, x, step);     \
  }                                                                                            \
  inline cublasStatus_t cublas##letter##dot(cublasHandle_t handle, int count, const T* x,      \
                                            int x_step, const T* y, int y_step, T* result) {   \
    return cb::detail::dot_product(handle, type, count, x, x_step, y, y_step, result);         \
  }
// NOLINTEND(bugprone-macro-parentheses)

CB_PRODUCTS(H, __half, CUDA_R_16F)
CB_PRODUCTS(S, float, CUDA_R_32F)
CB_PRODUCTS(D, double, CUDA_R_64F)
CB_PRODUCTS(C, cuComplex, CUDA_C_32F)
CB_PRODUCTS(Z, cuDoubleComplex, CUDA_C_64F)
CB_VECTOR_CALLS(S, float, CUDA_R_32F)
CB_VECTOR_CALLS(D, double, CUDA_R_64F)
#undef CB_PRODUCTS
#undef CB_VECTOR_CALLS
