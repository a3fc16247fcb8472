// A transpose in which every access, global or shared, moves 16 bytes. A thread loads a small
// square as one vector from each of its columns, and transposes it in registers; shared memory then
// only has to put whole vectors in order. Operands whose vectors don't line up go through
// `boxes.cuh`.
#pragma once

#include <cb/algorithms/common/copy/boxes.cuh>
#include <cb/tile/shared_matrix.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The input lies along its last axis but one, and the output along its last.
template <int Width, int Side, class In, class Out>
static __global__ void __launch_bounds__(Side* Side)
    transpose_vectorized(In in, Out out, tile_order<In::rank> order) {
  constexpr int rank = In::rank, side = Side * Width;
  auto& exchange = *dynamic_shared<tile::shared_matrix<value_t<In>, side, side>>();
  const tile::group block = tile::this_block<Side * Side>();
  const coords<rank, int> at = order.tile(block_x());
  const matrix_part<rank, int> part(
      out.shape(), at.with(rank - 2, at[rank - 2] * side).with(rank - 1, at[rank - 1] * side),
      {side, side});
  if (part.size[1] == 0) return;

  patch_sweep<0, Width, Width>::load(block, exchange, in, part);
  block.sync();
  patch_sweep<1, Width, 1>::store(block, out, part, exchange);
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
    pitch = greater(pitch, leaf.stride(rank - 1) * index_t{Leaf::widest_element});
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
  constexpr int rank = Out::rank, width = vector_width<In, Out>;
  constexpr std::size_t element_bytes = sizeof(value_t<In>);
  if constexpr (width > 1 && width * element_bytes <= widest_access) {
    const int fastest = across[rank - 1];
    const auto from = detail::move_axis(in, fastest, rank - 2);
    const auto to = detail::move_axis(out, fastest, rank - 2);
    if (fastest != rank - 1 && detail::has_whole_vectors<width>(cb::transposed(from)) &&
        detail::has_whole_vectors<width>(to)) {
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
