// Transposes a matrix and converts its elements. A shared tile is loaded in the input's order and
// stored in the output's, so both coalesce.
#pragma once

#include <cb/tile.cuh>

inline constexpr int cast_side = 64, cast_threads = 256;

template <class In, class Out>
__global__ void __launch_bounds__(cast_threads) cast_tiles(In in, Out out, int tiles_in_row) {
  namespace tile = cb::tile;
  __shared__ tile::shared_matrix<cb::element_t<Out>, cast_side, cast_side> exchange;
  const tile::group block = tile::this_block<cast_threads>();
  const cb::coords<2> corner{blockIdx.x / tiles_in_row * cb::index_t{cast_side},
                             blockIdx.x % tiles_in_row * cb::index_t{cast_side}};
  tile::load(block, exchange, in, corner);
  tile::store(block, out, corner, exchange);
}

/// `out(j, i) = in(i, j)`
template <class In, class Out>
void transposing_cast(cb::stream_view stream, In in, Out out) {
  const auto turned = cb::transposed(in);
  const auto tiles = [&](int axis) { return (out.extent(axis) + cast_side - 1) / cast_side; };
  cb::launch(cb::on(stream), {tiles(0) * tiles(1), cast_threads},
             cast_tiles<std::remove_const_t<decltype(turned)>, Out>, turned, out,
             static_cast<int>(tiles(1)));
}
