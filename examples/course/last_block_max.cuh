// A maximum in one launch. Each block climbs a tree, and the last to finish takes all their
// results.
#pragma once

#include <algorithm>

#include "sample.cuh"

static __device__ unsigned blocks_done = 0;

/// For a block of 128 threads.
inline __device__ float tree_max(float mine) {
  __shared__ float tree[128];
  const int t = threadIdx.x;
  tree[t] = mine;
  __syncthreads();
  for (int half = 64; half > 0; half /= 2) {
    if (t < half) tree[t] = max(tree[t], tree[t + half]);
    __syncthreads();
  }
  return tree[0];
}

static __global__ void last_block_max(const float* x, int n, volatile float* of_block,
                                      float* result) {
  __shared__ bool is_last;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float best = tree_max(i < n ? x[i] : -INFINITY);
  if (threadIdx.x == 0) {
    of_block[blockIdx.x] = best;
    __threadfence();  // so that whoever sees the count sees the result too
    is_last = atomicInc(&blocks_done, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  best = tree_max(threadIdx.x < gridDim.x ? of_block[threadIdx.x] : -INFINITY);
  if (threadIdx.x == 0) *result = best;
}

static bool try_last_block_max() {
  constexpr int n = 5000, blocks = (n + 127) / 128;
  const auto x = sample<float>(n, 1000000);
  const cb::tensor d_x(x, n);
  cb::tensor<float, 1> of_block(blocks), result(1);
  cb::launch({blocks, 128}, last_block_max, d_x.data(), n, of_block.data(), result.data());
  return result.to_host()[0] == std::ranges::max(x);
}
