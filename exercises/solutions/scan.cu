// A solution to `../scan.cu`.
#include <cb/kernel.cuh>

__device__ int sum_before(int value) {
  const unsigned lane = threadIdx.x % 32;
  int sum = value;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const int left = __shfl_up_sync(~0U, sum, distance);
    if (lane >= distance) sum += left;
  }
  return sum - value;
}

#include "../checks/scan.cuh"
