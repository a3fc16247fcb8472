// Step 2. Four warps share a larger tile, so each element that is loaded serves four times as many
// sums. On Hopper their product is one instruction, which reads shared memory by itself.
#pragma once

#include "common.cuh"

namespace steps::warpgroup {

constexpr int side = 128, depth = 32;

template <class T>
using a_tile = tile::swizzled_matrix<T, side, depth>;
template <class T>
using b_tile = tile::swizzled_matrix<T, depth, side>;

template <class T>
__global__ void __launch_bounds__(128) kernel(matrix<T> a, matrix<T> b, matrix<T> c) {
  tile::allocator shared;
  const a_tile<T> of_a(shared);
  const b_tile<T> of_b(shared);
  tile::writer<4> writer(shared);
  const tile::group block = tile::this_block<128>();
  const index_t top = index_t{blockIdx.x} * side, left = index_t{blockIdx.y} * side;

  tile::warpgroup_accumulator<float, side, side> sums;
  for (index_t k = 0; k < a.extent(1); k += depth) {
    tile::load(block, of_a, a, {top, k});
    tile::load(block, of_b, b, {k, left});
    tile::mma(sums, of_a, of_b);
  }
  writer.store(c, {top, left}, sums);
}

template <class T>
void multiply(strategy via, matrix<T> a, matrix<T> b, matrix<T> c) {
  const cb::dims grid{tiles_over(c.extent(0), side), tiles_over(c.extent(1), side)};
  cb::launch(via, {grid, 128, tile::shared_bytes<a_tile<T>, b_tile<T>, tile::writer<4>>}, kernel<T>,
             a, b, c);
}

}  // namespace steps::warpgroup
