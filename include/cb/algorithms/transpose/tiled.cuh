// In `naive` the writes can't coalesce. Here a block reads a square tile by rows into shared
// memory, and writes it out by columns. The transpose happens on the chip, so global reads and
// writes both coalesce.
#pragma once

#include <cb/algorithms/transpose/tile_side.cuh>

namespace CB_LOCAL cb {

namespace detail {

template <class In, class Out>
static __global__ void __launch_bounds__(max_block_threads)
    transpose_tiled(In in, Out out, dims first_block) {
  constexpr int side = tile_side<value_t<In>>;
  __shared__ shared_array<value_t<In>, side * side> tile;
  const index_t batch = first_block.z + blockIdx.z;
  const index_t top = (first_block.y + blockIdx.y) * side;
  const index_t left = (first_block.x + blockIdx.x) * side;
  const auto exists = [&](int i, int j) {
    return top + i < in.extent(1) && left + j < in.extent(2);
  };

  for (int e = thread_x(); e < side * side; e += static_cast<int>(blockDim.x)) {
    const int i = e / side, j = e % side;  // a warp goes along a row
    if (exists(i, j)) tile[i * side + j] = in(batch, top + i, left + j);
  }
  __syncthreads();
  for (int e = thread_x(); e < side * side; e += static_cast<int>(blockDim.x)) {
    const int j = e / side, i = e % side;  // and now down a column
    if (exists(i, j)) out.store(coords<3>{batch, left + j, top + i}, tile[i * side + j]);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::transpose, tag::tiled> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    constexpr int side = detail::tile_side<detail::value_t<In>>;
    detail::for_each_launch(detail::tiles_over(in), [&](dims grid, dims first) {
      detail::enqueue(ctx, {"transpose_tiled", {side, side}}, {grid, ctx.threads_or(256)},
                      detail::transpose_tiled, in, out, first);
    });
  }
};

}  // namespace cb
