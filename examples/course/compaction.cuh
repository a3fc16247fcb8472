// Keeps the odd numbers, in any order. The lanes that have one claim their places with one atomic.
#pragma once

#include <algorithm>

#include "sample.cuh"

inline __device__ int claim_place(int* count) {
  const unsigned active = __activemask(), lane = threadIdx.x % warpSize;
  const int leader = __ffs(active) - 1, before = __popc(active & ((1U << lane) - 1));
  int first = 0;
  if (before == 0) first = atomicAdd(count, __popc(active));
  return __shfl_sync(active, first, leader) + before;
}

static __global__ void keep_odd(const int* in, int n, int* out, int* count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int value = in[i];
  if (value % 2 != 0) out[claim_place(count)] = value;
}

static bool try_compaction() {
  constexpr int n = 3000;
  auto x = sample<int>(n, 1000);
  const cb::tensor d_x(x, n);
  cb::tensor<int, 1> d_out(n), count(1);
  cb::launch({(n + 127) / 128, 128}, keep_odd, d_x.data(), n, d_out.data(), count.data());

  auto kept = d_out.to_host();
  kept.resize(count.to_host()[0]);
  std::erase_if(x, [](int value) { return value % 2 == 0; });
  return std::ranges::is_permutation(kept, x);
}
