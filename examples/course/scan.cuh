// Blelloch's exclusive scan of a block's elements, two for each thread: up a tree, and down again.
#pragma once

#include <numeric>

#include "sample.cuh"

static __global__ void blelloch_scan(const int* in, int* out) {
  int* const tree = cb::dynamic_shared<int>();  // for `extern __shared__ int tree[]`
  const int t = threadIdx.x, threads = blockDim.x, n = 2 * threads;
  for (int i = t; i < n; i += threads) tree[i] = in[i];

  for (int stride = 1; stride < n; stride *= 2) {
    __syncthreads();
    const int right = 2 * stride * (t + 1) - 1;
    if (right < n) tree[right] += tree[right - stride];
  }
  if (t == 0) tree[n - 1] = 0;
  for (int stride = n / 2; stride > 0; stride /= 2) {
    __syncthreads();
    const int right = 2 * stride * (t + 1) - 1;
    if (right < n) {
      const int left_total = tree[right - stride];
      tree[right - stride] = tree[right];
      tree[right] += left_total;
    }
  }
  __syncthreads();
  for (int i = t; i < n; i += threads) out[i] = tree[i];
}

static bool try_scan() {
  constexpr int n = 512;
  auto x = sample<int>(n);
  const cb::tensor d_x(x, n);
  cb::tensor<int, 1> d_out(n);
  cb::launch({1, n / 2, n * sizeof(int)}, blelloch_scan, d_x.data(), d_out.data());

  std::exclusive_scan(x.begin(), x.end(), x.begin(), 0);
  return d_out.to_host() == x;
}
