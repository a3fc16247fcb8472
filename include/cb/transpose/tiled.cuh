// A block reads a square tile by rows into shared memory, and writes it out by columns. The turn
// happens on the chip, so global reads and writes both coalesce.
#pragma once

#include <cb/transpose/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A warp wide, unless the elements are so large that the tile wouldn't fit in shared memory.
template <class T>
inline constexpr int tile_side = sizeof(T) <= 32    ? 32
                                 : sizeof(T) <= 512 ? 8
                                                    : 2;

template <int Padding, class In, class Out>
static __global__ void __launch_bounds__(max_block_threads)
    transpose_tiled(In in, Out out, dims first_block) {
  static_assert(sizeof(value_t<In>) <= 4096,
                "cb: these elements are too large for a tile: use via::best");
  constexpr int side = tile_side<value_t<In>>, pitch = side + Padding;
  __shared__ shared_array<value_t<In>, side * pitch> tile;
  const index_t batch = first_block.z + blockIdx.z;
  const index_t top = (first_block.y + blockIdx.y) * side;
  const index_t left = (first_block.x + blockIdx.x) * side;
  const auto exists = [&](int i, int j) {
    return top + i < in.extent(1) && left + j < in.extent(2);
  };

  for (int e = thread_x(); e < side * side; e += static_cast<int>(blockDim.x)) {
    const int i = e / side, j = e % side;
    if (exists(i, j)) tile[i * pitch + j] = in(batch, top + i, left + j);
  }
  __syncthreads();
  for (int e = thread_x(); e < side * side; e += static_cast<int>(blockDim.x)) {
    const int j = e / side, i = e % side;
    if (exists(i, j)) out.store(coords<3>{batch, left + j, top + i}, tile[i * pitch + j]);
  }
}

template <int Padding>
struct tiled_transpose {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    constexpr int side = tile_side<value_t<In>>;
    const dims tiles{ceil_div(in.extent(2), side), ceil_div(in.extent(1), side), in.extent(0)};
    detail::for_each_launch(tiles, [&](dims grid, dims first) {
      detail::enqueue(ctx, {grid, ctx.threads_or(256)}, transpose_tiled<Padding, In, Out>, in, out,
                      first);
    });
  }
};

}  // namespace detail

template <>
struct rung<algorithm::transpose, tag::tiled> : detail::tiled_transpose<0> {};

}  // namespace cb
