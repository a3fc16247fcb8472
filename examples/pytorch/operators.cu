// cb on PyTorch's tensors and stream. A tensor is a pointer and strides, so this needs none of
// PyTorch's headers.
#include <cb/matmul.cuh>

#include <cuda_bf16.h>

#include <cstdio>

struct matrix {
  void* data;
  std::int64_t shape[2], strides[2];

  template <class T>
  cb::tensor_view<T, 2> as() const {
    return cb::strided(static_cast<T*>(data), {shape[0], shape[1]}, {strides[0], strides[1]});
  }
};

/// y = relu(x w^T + bias), all in bf16. Returns whether it was enqueued.
extern "C" bool linear_relu(matrix x, matrix w, matrix bias, matrix y, cudaStream_t stream) {
  using bf16 = __nv_bfloat16;
  const auto b = bias.as<bf16>();
  const auto finish = cb::epilogue([b] __device__(float sum, cb::index_t /*i*/, cb::index_t j) {
    return cb::relu{}(sum + static_cast<float>(b(0, j)));
  });
  try {
    cb::matmul(cb::on(stream), x.as<bf16>(), cb::transposed(w.as<bf16>()), y.as<bf16>(), finish);
    return true;
  } catch (const cb::error& failure) {
    std::puts(failure.what());
    return false;
  }
}
