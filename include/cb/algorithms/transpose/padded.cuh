// Shared memory has 32 banks, each serving one 4-byte word at a time. A column of `tiled`'s tile,
// which is 32 words wide, lies all in one bank, so a warp reads it in 32 steps. One unused element
// at the end of each row moves the next row along by a bank, and the same column takes one step.
#pragma once

#include <cb/algorithms/transpose/tile_side.cuh>

namespace CB_LOCAL cb {

namespace detail {

template <class In, class Out>
static __global__ void __launch_bounds__(max_block_threads)
    transpose_padded(In in, Out out, dims first_block) {
  constexpr int side = tile_side<value_t<In>>;
  constexpr int pitch = side + 1;  // the only change from `tiled`
  __shared__ shared_array<value_t<In>, side * pitch> tile;
  const index_t batch = first_block.z + blockIdx.z;
  const index_t top = (first_block.y + blockIdx.y) * side;
  const index_t left = (first_block.x + blockIdx.x) * side;
  const auto exists = [&](int i, int j) {
    return top + i < in.extent(1) && left + j < in.extent(2);
  };

  for (int e = thread_x(); e < side * side; e += static_cast<int>(blockDim.x)) {
    const int i = e / side, j = e % side;  // a warp goes along a row
    if (exists(i, j)) tile[i * pitch + j] = in(batch, top + i, left + j);
  }
  __syncthreads();
  for (int e = thread_x(); e < side * side; e += static_cast<int>(blockDim.x)) {
    const int j = e / side, i = e % side;  // and now down a column, through all 32 banks
    if (exists(i, j)) out.store(coords<3>{batch, left + j, top + i}, tile[i * pitch + j]);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::transpose, tag::padded> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    constexpr int side = detail::tile_side<detail::value_t<In>>;
    detail::for_each_launch(detail::tiles_over(in), [&](dims grid, dims first) {
      detail::enqueue(ctx, {"transpose_padded", {side, side}}, {grid, ctx.threads_or(256)},
                      detail::transpose_padded, in, out, first);
    });
  }
};

}  // namespace cb
