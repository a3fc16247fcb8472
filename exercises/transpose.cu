// Exercise 5. This transpose is right, but slow. Send it through a tile in shared memory, so that
// neighbouring threads read neighbouring elements of `in`, and write neighbouring elements of
// `out`. Mind the edges, the barrier, and the banks.
#include <cb/kernel.cuh>

constexpr int side = 32;  // of a block of threads

__global__ void tiled_transpose(cb::tensor_view<float, 2> in, cb::tensor_view<float, 2> out) {
  const cb::index_t top = cb::index_t{blockIdx.y} * side, left = cb::index_t{blockIdx.x} * side;
  const unsigned y = threadIdx.y, x = threadIdx.x;

  // Your code here, with a `__shared__ float tile[side][side]`.
  if (top + y < in.extent(0) && left + x < in.extent(1))
    out(left + x, top + y) = in(top + y, left + x);
}

#include "checks/transpose.cuh"
