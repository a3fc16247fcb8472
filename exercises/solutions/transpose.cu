// A solution to `../transpose.cu`.
#include <cb/kernel.cuh>

constexpr int side = 32;  // of a block of threads

__global__ void tiled_transpose(cb::tensor_view<float, 2> in, cb::tensor_view<float, 2> out) {
  __shared__ float tile[side][side + 1];
  const cb::index_t top = cb::index_t{blockIdx.y} * side, left = cb::index_t{blockIdx.x} * side;
  const unsigned y = threadIdx.y, x = threadIdx.x;

  if (top + y < in.extent(0) && left + x < in.extent(1)) tile[y][x] = in(top + y, left + x);
  __syncthreads();
  if (left + y < out.extent(0) && top + x < out.extent(1)) out(left + y, top + x) = tile[x][y];
}

#include "../checks/transpose.cuh"
