// Exercise 10. This blur is right, but it loads each pixel nine times. Have the block first copy
// its tile to shared memory, along with the halo of pixels round it. There are more of those than
// threads, and a thread past the picture's edge must still help, and reach the barrier.
#include <cb/kernel.cuh>

constexpr int side = 16;  // of a block of threads

/// Outside the picture, all is 0.
__device__ int pixel(cb::tensor_view<int, 2> in, cb::index_t y, cb::index_t x) {
  return 0 <= y && y < in.extent(0) && 0 <= x && x < in.extent(1) ? in(y, x) : 0;
}

__global__ void sum_of_nine(cb::tensor_view<int, 2> in, cb::tensor_view<int, 2> out) {
  const cb::index_t top = cb::index_t{blockIdx.y} * side, left = cb::index_t{blockIdx.x} * side;
  const unsigned y = threadIdx.y, x = threadIdx.x;

  // Your code here, with a `__shared__ int tile[side + 2][side + 2]`.
  if (top + y >= out.extent(0) || left + x >= out.extent(1)) return;
  int sum = 0;
  for (int i = -1; i <= 1; ++i)
    for (int j = -1; j <= 1; ++j) sum += pixel(in, top + y + i, left + x + j);
  out(top + y, left + x) = sum;
}

#include "checks/halo.cuh"
