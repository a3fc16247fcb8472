// cuBLAS's calls. Operands of any type are copied into doubles, real and imaginary parts apart, so
// that one product serves them all.
#include "../memory.cuh"
#include "../streams.cuh"
#include "host_product.cuh"

#include <cublas_v2.h>

#include <complex>

struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_scalars_on_device = false;
};

namespace cb::nvcc {
namespace {

using number = std::complex<double>;

/// Calls `f(T{})`, for the type that a `cudaDataType` names.
auto with_type(cudaDataType type, const auto& f) {
  switch (type) {
    case CUDA_R_64F: return f(double{});
    case CUDA_R_16F: return f(__half{});
    case CUDA_R_16BF: return f(__nv_bfloat16{});
    case CUDA_R_8I: return f(std::int8_t{});
    case CUDA_R_32I: return f(std::int32_t{});
    case CUDA_C_32F: return f(std::complex<float>{});
    case CUDA_C_64F: return f(number{});
    default: return f(float{});
  }
}

bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

/// A matrix in columns, as a call names it, and the `op` that it is seen through.
struct matrix {
  const void* data;
  cudaDataType type;
  index_t leading = 1;
  cublasOperation_t op = CUBLAS_OP_N;

  std::size_t element_bytes() const {
    return with_type(type, [](auto zero) { return sizeof(zero); });
  }
  index_t place(index_t i, index_t j) const {
    return op == CUBLAS_OP_N ? i + j * leading : j + i * leading;
  }
  matrix moved_by(index_t elements) const {
    return {static_cast<const char*>(data) + elements * index_t(element_bytes()), type, leading,
            op};
  }

  number operator()(index_t i, index_t j) const {
    const number value = with_type(type, [&]<class T>(T /*zero*/) {
      return static_cast<number>(static_cast<const T*>(data)[place(i, j)]);
    });
    return op == CUBLAS_OP_C ? std::conj(value) : value;
  }

  void store(index_t i, index_t j, number value) const {
    with_type(type, [&]<class T>(T /*zero*/) {
      T& element = static_cast<T*>(const_cast<void*>(data))[place(i, j)];
      if constexpr (requires { element.imag(); }) {
        element = static_cast<T>(value);
      } else {
        element = static_cast<T>(value.real());
      }
    });
  }
};

/// The parts of a matrix, in rows.
struct planes {
  std::vector<double> real, imaginary;

  planes(index_t elements, bool has_imaginary)
      : real(elements), imaginary(has_imaginary ? elements : 0) {}
  planes(const matrix& x, index_t rows, index_t columns)
      : planes(rows * columns, is_complex(x.type)) {
    for (index_t i = 0; i < rows; ++i)
      for (index_t j = 0; j < columns; ++j) {
        const number value = x(i, j);
        real[i * columns + j] = value.real();
        if (!imaginary.empty()) imaginary[i * columns + j] = value.imag();
      }
  }
};

struct product_size {
  index_t m, n, k;
};

/// On a GPU, a bad pointer makes the library's own kernel fail.
bool is_on_device(const char* name, const matrix& x, index_t rows, index_t columns) {
  if (rows == 0 || columns == 0) return true;
  const std::string objection =
      objection_to_device_use(x.data, (x.place(rows - 1, columns - 1) + 1) * x.element_bytes());
  if (!objection.empty())
    refuse(cudaErrorIllegalAddress,
           concatenate(calling_line(), ": cuBLAS's operand ", name, " ", objection), loss::device);
  return objection.empty();
}

void multiply(product_size size, number alpha, const matrix& a, const matrix& b, number beta,
              const matrix& c) {
  const auto [m, n, k] = size;
  if (!is_on_device("A", a, m, k) || !is_on_device("B", b, k, n) || !is_on_device("C", c, m, n))
    return;
  const planes left(a, m, k), right(b, k, n);
  planes sums(m * n, is_complex(c.type));
  const auto add = [&](double weight, const auto& x, const auto& y, std::vector<double>& to) {
    if (!x.empty() && !y.empty() && !to.empty())
      add_host_product(weight, x.data(), y.data(), to.data(), size.m, size.n, size.k);
  };
  add(1, left.real, right.real, sums.real);
  add(-1, left.imaginary, right.imaginary, sums.real);
  add(1, left.real, right.imaginary, sums.imaginary);
  add(1, left.imaginary, right.real, sums.imaginary);
  for (index_t j = 0; j < n; ++j)
    for (index_t i = 0; i < m; ++i) {
      const number sum(sums.real[i * n + j],
                       sums.imaginary.empty() ? 0 : sums.imaginary[i * n + j]);
      c.store(i, j, beta == 0.0 ? alpha * sum : alpha * sum + beta * c(i, j));
    }
}

/// The host's scalars are read at the call, and the device's when the work is done.
std::function<number()> scalar_at(cublasHandle_t handle, const void* data, cudaDataType type) {
  const matrix x{data, type};
  if (handle->has_scalars_on_device)
    return [=] { return is_on_device("alpha or beta", x, 1, 1) ? x(0, 0) : number{}; };
  if (allocation_at(data).space == memory_space::device)
    stop_program(calling_line() +
                 ": alpha and beta must be in host memory, unless cublasSetPointerMode says not");
  return [value = x(0, 0)] { return value; };
}

cublasStatus_t start(cublasHandle_t handle, const std::function<void()>& work) {
  const cudaError_t status = enqueue(handle->stream, [work] {
    const detail::device_access allowed;
    work();
  });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

/// `batch_of(0 to 2, that one of a, b and c, batch)` gives a matrix of the batch.
cublasStatus_t start_products(cublasHandle_t handle, product_size size, const void* alpha,
                              const matrix& a, const matrix& b, const void* beta, const matrix& c,
                              int batches, cudaDataType scalar,
                              const std::function<matrix(int, const matrix&, int)>& batch_of) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  const auto [m, n, k] = size;
  const auto fits = [](const matrix& x, index_t rows, index_t columns) {
    return x.leading >= std::max<index_t>(x.op == CUBLAS_OP_N ? rows : columns, 1);
  };
  if (std::min({m, n, k, index_t{batches}}) < 0 || alpha == nullptr || beta == nullptr ||
      !fits(a, m, k) || !fits(b, k, n) || !fits(c, m, n)) {
    say_once(concatenate(calling_line(), ": cuBLAS refuses m, n, k = ", m, ", ", n, ", ", k,
                         " with lda, ldb, ldc = ", a.leading, ", ", b.leading, ", ", c.leading,
                         ": matrices lie in columns, and each of those must hold a column"));
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (is_complex(c.type)) scalar = c.type;
  return start(handle, [=, scale = scalar_at(handle, alpha, scalar),
                        weight = scalar_at(handle, beta, scalar)] {
    for (int batch = 0; batch < batches; ++batch)
      multiply(size, scale(), batch_of(0, a, batch), batch_of(1, b, batch), weight(),
               batch_of(2, c, batch));
  });
}

cublasStatus_t copy_matrix(int rows, int columns, int bytes, const void* from, int from_step,
                           void* to, int to_step, cudaMemcpyKind kind) {
  if (rows < 0 || columns < 0 || std::min({bytes, from_step, to_step}) <= 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  const auto size = static_cast<std::size_t>(bytes);
  return cudaMemcpy2D(to, to_step * size, from, from_step * size, rows * size, columns, kind) ==
                 cudaSuccess
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_MAPPING_ERROR;
}

cublasStatus_t status_of(cublasHandle_t handle) {
  return handle != nullptr ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

}  // namespace
}  // namespace cb::nvcc

using namespace cb::nvcc;

// A vector is a matrix of one row, whose leading dimension is its step.

cublasStatus_t cb::detail::scale_and_add(cublasHandle_t handle, cudaDataType type, int count,
                                         const void* alpha, const void* x, int x_step, bool keeps_y,
                                         void* y, int y_step) {
  if (handle == nullptr || count <= 0) return status_of(handle);
  if (x_step < 0 || y_step < 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  const matrix from{x, type, x_step}, to{y, type, y_step};
  return start(handle, [=, scale = scalar_at(handle, alpha, type)] {
    if (!is_on_device("x", from, 1, count) || !is_on_device("y", to, 1, count)) return;
    const number by = scale();
    for (int j = 0; j < count; ++j) to.store(0, j, by * from(0, j) + (keeps_y ? to(0, j) : 0.0));
  });
}

cublasStatus_t cb::detail::dot_product(cublasHandle_t handle, cudaDataType type, int count,
                                       const void* x, int x_step, const void* y, int y_step,
                                       void* result) {
  if (handle == nullptr) return status_of(handle);
  if (x_step < 0 || y_step < 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  const matrix left{x, type, x_step}, right{y, type, y_step};
  return start(handle, [=] {
    if (!is_on_device("x", left, 1, count) || !is_on_device("y", right, 1, count)) return;
    number sum;
    for (int j = 0; j < count; ++j) sum += left(0, j) * right(0, j);
    matrix{result, type}.store(0, 0, sum);
  });
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const std::unique_ptr<cublasContext> owned(handle);
  return status_of(handle);
}
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  if (handle != nullptr) handle->stream = stream;
  return status_of(handle);
}
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  if (handle != nullptr) handle->has_scalars_on_device = mode == CUBLAS_POINTER_MODE_DEVICE;
  return status_of(handle);
}
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t /*mode*/) {
  return status_of(handle);
}

const char* cublasGetStatusName(cublasStatus_t status) {
#define CB_STATUS(name) \
  if (status == CUBLAS_STATUS_##name) return "CUBLAS_STATUS_" #name
  CB_STATUS(SUCCESS);
  CB_STATUS(NOT_INITIALIZED);
  CB_STATUS(INVALID_VALUE);
  CB_STATUS(MAPPING_ERROR);
  CB_STATUS(EXECUTION_FAILED);
  CB_STATUS(NOT_SUPPORTED);
#undef CB_STATUS
  return "a status that the emulator never gives";
}

cublasStatus_t cublasSetMatrix(int rows, int columns, int bytes, const void* from, int from_step,
                               void* to, int to_step) {
  return copy_matrix(rows, columns, bytes, from, from_step, to, to_step, cudaMemcpyHostToDevice);
}
cublasStatus_t cublasGetMatrix(int rows, int columns, int bytes, const void* from, int from_step,
                               void* to, int to_step) {
  return copy_matrix(rows, columns, bytes, from, from_step, to, to_step, cudaMemcpyDeviceToHost);
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,
    const void* alpha, const void* a, cudaDataType a_type, int lda, long long a_stride,
    const void* b, cudaDataType b_type, int ldb, long long b_stride, const void* beta, void* c,
    cudaDataType c_type, int ldc, long long c_stride, int batches, cb::detail::blas_scalar scalar,
    cublasGemmAlgo_t /*algorithm*/) {
  const std::array strides{a_stride, b_stride, c_stride};
  return start_products(handle, {m, n, k}, alpha, {a, a_type, lda, a_op}, {b, b_type, ldb, b_op},
                        beta, {c, c_type, ldc}, batches, scalar.type,
                        [=](int which, const matrix& first, int batch) {
                          return first.moved_by(batch * strides[which]);
                        });
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t a_op,
                                   cublasOperation_t b_op, int m, int n, int k, const void* alpha,
                                   const void* const* a, cudaDataType a_type, int lda,
                                   const void* const* b, cudaDataType b_type, int ldb,
                                   const void* beta, void* const* c, cudaDataType c_type, int ldc,
                                   int batches, cb::detail::blas_scalar scalar,
                                   cublasGemmAlgo_t /*algorithm*/) {
  return start_products(handle, {m, n, k}, alpha, {a, a_type, lda, a_op}, {b, b_type, ldb, b_op},
                        beta, {c, c_type, ldc}, batches, scalar.type,
                        [](int /*which*/, matrix x, int batch) {
                          const matrix pointers{x.data, CUDA_R_64F};  // which are as wide
                          x.data = is_on_device("array", pointers, 1, batch + 1)
                                       ? static_cast<const void* const*>(x.data)[batch]
                                       : nullptr;
                          return x;
                        });
}
