// cb's side of `ragged.py`.
#include <cuda_bf16.h>

#include <cb/matmul.cuh>

#include "binding.cuh"

/// `harness.py` lays a tensor out as a view is.
struct ragged_product {
  cb::tensor_view<__nv_bfloat16, 2> a, c;
  cb::tensor_view<__nv_bfloat16, 3> b;
  cb::tensor_view<int, 1> offsets;
  cudaStream_t stream;
};

extern "C" const char* multiply_segments(const ragged_product* of) {
  return complaint_of(
      [&] { cb::matmul_segments(cb::on(of->stream), of->a, of->offsets, of->b, of->c); });
}

/// As if the groups were even. The rows must divide among them.
extern "C" const char* multiply_batch(const ragged_product* of) {
  const auto as_batch = [&](const auto& x) {
    return cb::reshaped(x, of->b.extent(0), -1, x.extent(1));
  };
  return complaint_of(
      [&] { cb::matmul(cb::on(of->stream), as_batch(of->a), of->b, as_batch(of->c)); });
}
