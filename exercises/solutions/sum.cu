// A solution to `../sum.cu`.
#include <cb/kernel.cuh>

constexpr int threads = 128;  // in a block

/// `*total` starts as 0.
__global__ void add_up(const int* x, int n, int* total) {
  __shared__ int tree[threads];
  const int t = threadIdx.x, i = blockIdx.x * threads + t;
  tree[t] = i < n ? x[i] : 0;
  for (int half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) tree[t] += tree[t + half];
  }
  if (t == 0) atomicAdd(total, tree[0]);
}

#include "../checks/sum.cuh"
