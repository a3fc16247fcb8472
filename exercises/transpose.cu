// Exercise 5. Transpose through a tile in shared memory. Neighbouring threads must read
// neighbouring elements of `in`, and write neighbouring elements of `out`. Mind the edges, and the
// barrier.
#include <cb/kernel.cuh>

constexpr int side = 16;  // of a block of threads

__global__ void tiled_transpose(cb::tensor_view<float, 2> in, cb::tensor_view<float, 2> out) {
  __shared__ float tile[side][side + 1];
  const cb::index_t top = cb::index_t{blockIdx.y} * side, left = cb::index_t{blockIdx.x} * side;
  const unsigned y = threadIdx.y, x = threadIdx.x;

  // Your code here. This copies one element, and transposes nothing.
  if (top + y + left + x == 0) out(0, 0) = tile[0][0] = in(0, 0);
}

#include "checks/transpose.cuh"
