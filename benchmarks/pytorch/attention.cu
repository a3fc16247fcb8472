// cb's side of `attention.py`.
#include <cuda_bf16.h>

#include <cb/attention.cuh>

#include "binding.cuh"

/// Batches, heads of keys, the heads of queries that share each, positions, and width. `harness.py`
/// lays a tensor out as a view is.
using heads = cb::tensor_view<__nv_bfloat16, 5>;

struct operands {
  heads q, k, v, out;
  cudaStream_t stream;
};

struct soft_cap {
  float cap, reciprocal;

  __device__ float operator()(float score, auto... /*indices*/) const {
    return cap * tanhf(score * reciprocal);
  }
};

static const char* attend(const operands& x, const auto&... options) {
  return complaint_of([&] { cb::attention(cb::on(x.stream), x.q, x.k, x.v, x.out, options...); });
}

extern "C" {

const char* attend_in_band(const operands* x, cb::index_t before, cb::index_t after) {
  return attend(*x, cb::band(before, after));
}

const char* attend_up_to(const operands* x, const int* lengths) {
  return attend(*x, cb::causal, cb::key_lengths(cb::view(lengths, x->q.extent(0), 1, 1)));
}

const char* attend_with_cap(const operands* x, float cap) {
  return attend(*x, cb::causal, cb::scores(soft_cap{cap, 1 / cap}));
}
}
