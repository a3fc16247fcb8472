// A solution to `../halo.cu`.
#include <cb/kernel.cuh>

constexpr int side = 16;  // of a block of threads

/// Outside the picture, all is 0.
__device__ int pixel(cb::tensor_view<int, 2> in, cb::index_t y, cb::index_t x) {
  return 0 <= y && y < in.extent(0) && 0 <= x && x < in.extent(1) ? in(y, x) : 0;
}

__global__ void sum_of_nine(cb::tensor_view<int, 2> in, cb::tensor_view<int, 2> out) {
  constexpr unsigned wide = side + 2;
  __shared__ int tile[wide][wide];
  const cb::index_t top = cb::index_t{blockIdx.y} * side, left = cb::index_t{blockIdx.x} * side;
  const unsigned y = threadIdx.y, x = threadIdx.x;

  for (unsigned i = y * side + x; i < wide * wide; i += side * side)
    tile[i / wide][i % wide] = pixel(in, top - 1 + i / wide, left - 1 + i % wide);
  __syncthreads();

  if (top + y >= out.extent(0) || left + x >= out.extent(1)) return;
  int sum = 0;
  for (unsigned i = 0; i < 3; ++i)
    for (unsigned j = 0; j < 3; ++j) sum += tile[y + i][x + j];
  out(top + y, left + x) = sum;
}

#include "../checks/halo.cuh"
