// A solution to `../shuffle.cu`.
#include <cb/kernel.cuh>

__device__ int warp_sum(int value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

#include "../checks/shuffle.cuh"
