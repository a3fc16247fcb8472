// Step 4. Warps specialise. A producer runs as far ahead as the stages allow, and two consumers,
// each with half of the tile's rows, do nothing but multiply.
#pragma once

#include "common.cuh"

namespace steps::specialised {

template <class Tiling>
__global__ void __launch_bounds__(Tiling::roles::threads, 1)
    kernel(const __grid_constant__ typename Tiling::a_source a,
           const __grid_constant__ typename Tiling::b_source b,
           const __grid_constant__ typename Tiling::c_sink c) {
  constexpr int depth = Tiling::depth;
  const typename Tiling::roles roles;
  tile::allocator shared;
  typename Tiling::pipeline stages(shared, roles);
  typename Tiling::writer writer(shared);
  const index_t top = index_t{blockIdx.x} * Tiling::rows,
                left = index_t{blockIdx.y} * Tiling::columns;

  if (roles.joins_producers()) {
    for (index_t k = 0; k < a.extent(1); k += depth) stages.fill(a.at({top, k}), b.at({k, left}));
  } else {
    const int first_row = 64 * roles.consumer();
    tile::warpgroup_accumulator<float, 64, Tiling::columns> sums;
    for (index_t k = 0; k < a.extent(1); k += depth) {
      const auto [of_a, of_b] = stages.wait();
      tile::mma(sums, of_a.template part<64, depth>(first_row, 0), of_b);
      stages.release();
    }
    writer.store(c, {top + first_row, left}, sums);
  }
}

template <class T>
void multiply(strategy via, matrix<T> a, matrix<T> b, matrix<T> c) {
  with_tiling<T>([&]<class Tiling>(Tiling t) {
    const cb::dims grid{tiles_over(c.extent(0), t.rows), tiles_over(c.extent(1), t.columns)};
    cb::launch(via, {grid, Tiling::roles::threads, t.shared_bytes}, kernel<Tiling>, a, b, c);
  });
}

}  // namespace steps::specialised
