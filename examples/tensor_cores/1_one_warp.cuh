// Step 1. A block is one warp. It loads a tile of each operand, and has the tensor cores multiply
// them into sums that its lanes hold between them.
#pragma once

#include "common.cuh"

namespace steps::one_warp {

constexpr int side = 32;

template <class T>
using square = tile::swizzled_matrix<T, side, side>;

template <class T>
__global__ void kernel(matrix<T> a, matrix<T> b, matrix<T> c) {
  tile::allocator shared;
  const square<T> of_a(shared), of_b(shared);
  tile::writer<1> writer(shared);
  const tile::group warp = tile::this_warp();
  const index_t top = index_t{blockIdx.x} * side, left = index_t{blockIdx.y} * side;

  tile::accumulator<float, side, side> sums;
  for (index_t k = 0; k < a.extent(1); k += side) {
    tile::load(warp, of_a, a, {top, k});
    tile::load(warp, of_b, b, {k, left});
    tile::mma(sums, of_a, of_b);
  }
  writer.store(c, {top, left}, sums);
}

template <class T>
void multiply(strategy via, matrix<T> a, matrix<T> b, matrix<T> c) {
  const cb::dims grid{tiles_over(c.extent(0), side), tiles_over(c.extent(1), side)};
  cb::launch(via, {grid, 32, tile::shared_bytes<square<T>, square<T>, tile::writer<1>>}, kernel<T>,
             a, b, c);
}

}  // namespace steps::one_warp
