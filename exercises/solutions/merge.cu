// A solution to `../merge.cu`.
#include <cb/kernel.cuh>

__device__ int taken_from_a(const int* a, int a_count, const int* b, int b_count, int d) {
  int low = d > b_count ? d - b_count : 0, high = d < a_count ? d : a_count;
  while (low < high) {
    const int i = (low + high) / 2;
    if (b[d - 1 - i] < a[i]) {
      high = i;
    } else {
      low = i + 1;
    }
  }
  return low;
}

#include "../checks/merge.cuh"
