// The Hopper kernel's epilogue works on the sums as they lie in a warp's registers, a piece at a
// time. It stops at the output's edges, so a ragged tile goes the same way as a whole one.
#pragma once

#include <cb/algorithms/matmul/tensor_core/hopper_operands.cuh>
#include <cb/algorithms/matmul/tensor_core/hopper_store.cuh>
#include <cb/tile/matrix/roles.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Output>
concept finishes_in_pieces = may_store_by_tma<Output> && !Output::is_mere_conversion;

template <class Output>
using staged_operands_of =
    staged_operands<finishes_in_pieces<Output> ? Output::operand_count : 0, Output::batch_axes>;

/// For one warp. This is a real loop over the tile's `pieces`, so that the
/// epilogue is compiled for only one.
template <class Sums, class Output, class Reader>
__device__ __forceinline__ void finish_pieces(const Sums& sums, store_buffers& buffers,
                                              const tma_output& c, const Output& out,
                                              const matrix_box& box, int pieces, Reader staged) {
  using stored = typename Output::stored;
  constexpr int columns = store_buffers::columns<stored>, pairs = lesser(columns / 4, Sums::runs);
  using whole_grid = vector_grid<2, pairs / 2, 2>;
  if (box.rows <= 0 && !staged.has_any()) return;
  const int by_tma = c.exists ? detail::pieces_for_tma(out, box) : 0;
  const piece_pairs<stored> mine;
  const unsigned thread = opaque_thread_x();
  const int row = sums.first_row(thread), column = sums.first_column(thread);
  const ptx::box_corner corner = detail::corner_in(out, box);
  // Warps start on different pieces. One then brings a bias into the L1 cache for the others.
  int piece =
      staged.has_any() ? 0 : uniform_warp() % warps_in_warpgroup * pieces / warps_in_warpgroup;
  CB_UNROLL_BY(1)
  for (int left = pieces; left > 0; --left, piece = piece + 1 < pieces ? piece + 1 : 0) {
    const int across = piece * columns, width = lesser(box.columns - across, columns);
    const short_grid<whole_grid> rows{
        {{box.batch, box.top + row, box.left + (across + column)}, 8, 8}, box.rows - row};
    const clipped_grid<whole_grid> grid{rows, width - column};
    const auto values = out.template load_operands<whole_grid>(
        [&]<class X>([[maybe_unused]] int number, const X& x) {
          if constexpr (may_be_staged<X, Output>) {
            if (staged.has(number)) return staged.template take<value_t<X>, pairs>();
          }
          return detail::load_grid(x, grid);
        });
    if (box.rows <= 0 || width <= 0) continue;

    register_array<decltype(sums.run(0)), pairs> runs;
    detail::with_constant<0, (Sums::runs - 1) / pairs>(piece, [&](auto number) {
      CB_UNROLL
      for (int q = 0; q < pairs; ++q)
        runs.set(q, sums.run(lesser(number.value * pairs + q, Sums::runs - 1)));
    });
    const auto sum = [&](int q, int e) { return runs[q][e]; };
    const unsigned buffer = buffers.next_free();
    const auto write = [&](int q, const register_array<stored, 2>& pair) {
      mine.write(buffer, q, pair);
    };
    if (width == 4 * pairs) {
      out.template finish_grid</*Unswitched=*/true>(rows, sum, values, write);
    } else {
      out.template finish_grid</*Unswitched=*/false>(grid, sum, values, write);
    }
    if (piece < by_tma) {
      buffers.send(c.map, {corner.column + across, corner.row, corner.batch}, buffer);
    } else {
      buffers.copy(out.c, {box.batch, box.top, box.left + across, box.rows, width}, buffer);
    }
  }
  staged.finish();
}

}  // namespace detail
}  // namespace cb
