// Exercise 8. This sum is right on the emulator, where threads take turns, and wrong on a GPU. Mend
// it. The quickest way is for each block to add up its share in shared memory, and to touch the
// total only once.
#include <cb/kernel.cuh>

constexpr int threads = 128;  // in a block

/// `*total` starts as 0.
__global__ void add_up(const int* x, int n, int* total) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i < n) *total += x[i];  // your code here
}

#include "checks/sum.cuh"
