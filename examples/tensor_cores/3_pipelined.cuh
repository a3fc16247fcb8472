// Step 3. The block asks for the next tiles before it multiplies these, so loading and multiplying
// overlap. The operands now come as sources, which TMA can read.
#pragma once

#include "common.cuh"

namespace steps::pipelined {

constexpr int side = 128, depth = 32;

template <class T>
using a_tile = tile::swizzled_matrix<T, side, depth>;
template <class T>
using b_tile = tile::swizzled_matrix<T, depth, side>;
template <class T>
using pipeline = tile::pipeline<2, a_tile<T>, b_tile<T>>;

template <class T>
__global__ void __launch_bounds__(128)
    kernel(const __grid_constant__ tile::source<a_tile<T>, matrix<T>> a,
           const __grid_constant__ tile::source<b_tile<T>, matrix<T>> b,
           const __grid_constant__ tile::sink<matrix<T>> c) {
  tile::allocator shared;
  pipeline<T> stages(shared);
  tile::writer<4> writer(shared);
  const index_t top = index_t{blockIdx.x} * side, left = index_t{blockIdx.y} * side;

  tile::warpgroup_accumulator<float, side, side> sums;
  for (index_t k = -depth; k < a.extent(1); k += depth) {
    const index_t next = k + depth;
    if (next < a.extent(1)) stages.fill(a.at({top, next}), b.at({next, left}));
    if (k < 0) continue;  // the first turn only loads
    const auto [of_a, of_b] = stages.wait();
    tile::mma(sums, of_a, of_b);
    stages.release();
  }
  writer.store(c, {top, left}, sums);
}

template <class T>
void multiply(strategy via, matrix<T> a, matrix<T> b, matrix<T> c) {
  const cb::dims grid{tiles_over(c.extent(0), side), tiles_over(c.extent(1), side)};
  cb::launch(via, {grid, 128, tile::shared_bytes<pipeline<T>, tile::writer<4>>}, kernel<T>, a, b,
             c);
}

}  // namespace steps::pipelined
