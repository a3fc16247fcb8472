// Exercise 4. Give every lane of a warp the sum of all 32 lanes' values, with five calls of
// `__shfl_xor_sync`.
#include <cb/kernel.cuh>

__device__ int warp_sum(int value) {
  // your code here
  return value;
}

#include "checks/shuffle.cuh"
