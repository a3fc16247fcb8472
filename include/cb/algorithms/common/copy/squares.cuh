// A transpose in which every access, global or shared, moves 16 bytes. A thread loads a small
// square as one pack from each of its rows, and transposes it in registers; shared memory then only
// has to put whole packs in order. Operands whose packs don't line up go through `boxes.cuh`.
#pragma once

#include <cb/algorithms/common/copy/boxes.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Width, int Side, class In, class Out>
static __global__ void __launch_bounds__(Side* Side)
    transpose_vectorized(In in, Out out, tile_order<In::rank> order) {
  using T = value_t<In>;
  constexpr int row = In::rank - 2, column = In::rank - 1;
  // The tile is already transposed. XOR spreads a column of it over the banks, as padding would.
  const auto slot = [](int j, int i_pack) {
    return dynamic_shared<T>() + (j * Side + (i_pack ^ (j / Width % 8))) * Width;
  };

  const auto corner = order.tile(block_x());  // in the output
  const int top = corner[column] * Side * Width, left = corner[row] * Side * Width;
  const auto exists = [&](int i, int j) {
    return top + i < in.extent(row) && left + j < in.extent(column);
  };

  const int i = thread_x() / Side * Width, j = thread_x() % Side * Width;
  const auto source = [&](int r) { return corner.with(row, top + i + r).with(column, left + j); };
  if (exists(i, j)) {
    const auto square = detail::make_pack<pack<T, Width>, Width>(
        [&](int r) { return in.template load<Width>(source(r)); });
    CB_UNROLL
    for (int c = 0; c < Width; ++c)
      detail::store_pack(slot(j + c, i / Width),
                         detail::make_pack<T, Width>([&](int r) { return square[r][c]; }));
  }
  __syncthreads();

  CB_UNROLL
  for (int k = 0; k < Width; ++k) {
    const int out_row = thread_x() / Side + k * Side, out_pack = thread_x() % Side;
    if (exists(out_pack * Width, out_row))
      out.store(corner.with(row, left + out_row).with(column, top + out_pack * Width),
                detail::load_pack<Width>(slot(out_row, out_pack)));
  }
}

/// Returns false if the tiles would be half empty or so, which leaves too little in flight.
template <int Width, int Side, class In, class Out>
bool transpose_in_squares(const context& ctx, const In& in, const Out& out) {
  constexpr int rank = In::rank;
  const auto tile = unit_box<rank>().with(rank - 2, Side * Width).with(rank - 1, Side * Width);
  const auto tiles = boxes_over(out.shape(), tile);
  if (100 * out.size() < 60 * tiles.product() * tile.product()) return false;

  index_t pitch = 0;
  in.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
    pitch = greater(pitch, leaf.stride(rank - 2) * index_t{Leaf::widest_element});
  });
  const tile_order<rank> order(tiles, group_of_squares(tiles[rank - 1], pitch));
  detail::enqueue(ctx, {"transpose_vectorized", {Side * Width, Side * Width}},
                  {order.blocks(), Side * Side, sizeof(value_t<In>) * tile.product()},
                  transpose_vectorized<Width, Side, In, Out>, in, out, order);
  return true;
}

/// Copies between operands of one shape, whose offsets fit an `int`. The output's order is
/// row-major; `across` is the input's.
template <class In, class Out>
void copy_through_tiles(const context& ctx, const In& in, const Out& out,
                        const coords<Out::rank, int>& across) {
  constexpr int rank = Out::rank, width = pack_width<In, Out>;
  constexpr std::size_t element_bytes = sizeof(value_t<In>);
  if constexpr (width > 1 && width * element_bytes <= widest_access) {
    const int fastest = across[rank - 1];
    const auto from = cb::transposed(detail::move_axis(in, fastest, rank - 2));
    const auto to = detail::move_axis(out, fastest, rank - 2);
    if (fastest != rank - 1 && detail::all_packs<width>(from) && detail::all_packs<width>(to)) {
      if (detail::transpose_in_squares<width, squares_in_side>(ctx, from, to)) return;
      // A tile of bytes is so large that many matrices are narrower.
      if constexpr (width == widest_access)
        if (detail::transpose_in_squares<width, squares_in_side / 2>(ctx, from, to)) return;
    }
  }
  detail::copy_through_boxes(ctx, in, out, across);
}

}  // namespace detail
}  // namespace cb
