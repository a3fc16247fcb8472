// Exercise 7. Give each lane of a warp the sum of the values of the lanes before it, itself left
// out, with
// `__shfl_up_sync`. Lane 0 gets 0.
#include <cb/kernel.cuh>

__device__ int sum_before(int value) {
  // your code here
  return value;
}

#include "checks/scan.cuh"
