// What the steps share. Each multiplies matrices of one 16-bit float, of any shape and layout.
#pragma once

#include <cb/tile.cuh>

namespace steps {

namespace tile = cb::tile;
using cb::index_t;

template <class T>
using matrix = cb::tensor_view<T, 2>;

/// The strategy that `cb::on(stream)` gives.
using strategy = cb::strategy<cb::tag::best>;

__host__ __device__ constexpr index_t tiles_over(index_t extent, int side) {
  return (extent + side - 1) / side;
}

/// The tiles of the later steps, whose blocks have two warpgroups of consumers.
template <class T, int Columns, int Depth, int Stages>
struct tiling {
  static constexpr int rows = 128, columns = Columns, depth = Depth;
  using roles = tile::roles<2>;
  using a_tile = tile::swizzled_matrix<T, rows, depth>;
  using b_tile = tile::swizzled_matrix<T, depth, columns>;
  using pipeline = tile::pipeline<Stages, a_tile, b_tile>;
  using writer = tile::writer<roles::consumer_warps>;
  static constexpr std::size_t shared_bytes = tile::shared_bytes<pipeline, writer>;

  using a_source = tile::source<a_tile, matrix<T>>;
  using b_source = tile::source<b_tile, matrix<T>>;
  using c_sink = tile::sink<matrix<T>>;
};

/// Calls `f(tiling)` with one that fills Hopper's shared memory, or else one that fits any GPU's.
template <class T, class F>
void with_tiling(F f) {
  using large = tiling<T, 256, 64, 4>;
  large::shared_bytes <= cb::device_info().shared_bytes_per_block ? f(large{})
                                                                  : f(tiling<T, 64, 32, 2>{});
}

}  // namespace steps
