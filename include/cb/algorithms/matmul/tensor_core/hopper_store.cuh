// How the Hopper kernel stores a tile. A warp leaves to TMA the pieces that it can, and what is
// left goes the way of `visitor.cuh`. For most epilogues, see `hopper_epilogue.cuh`.
#pragma once

#include <cb/algorithms/matmul/tensor_core/tuning.cuh>
#include <cb/tile/matrix/tma_boxes.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A piece is 128 bytes of a warp's 16 rows. It must hold a whole number of patches' results.
template <class Output>
concept may_store_by_tma = stored_matrices<decltype(Output::c)> &&
                           4 % sizeof(typename Output::stored) == 0 && !Output::may_reach_matrices;

/// `stmatrix` transposes only 16-bit units, and an epilogue would have to be compiled once more.
template <class Output>
concept may_transpose_by_tma =
    may_store_by_tma<Output> && Output::is_mere_conversion && sizeof(typename Output::stored) == 2;

template <class Output>
bool stores_by_tma(const Output& out) {
  if constexpr (may_store_by_tma<Output>) {
    return detail::has_whole_vectors<widest_access / sizeof(typename Output::stored)>(out.c) &&
           detail::suits_tma(detail::slots_of(out.c));
  } else {
    return false;
  }
}

/// Whether it can be stored in the quickest way that its type allows.
template <class Output>
bool is_aligned_for_hopper(const Output& out) {
  return may_store_by_tma<Output> || Output::reduces_rows ? detail::stores_by_tma(out)
                                                          : detail::has_whole_vectors<4>(out.c);
}

struct tma_output {
  tensor_map map;
  bool exists;
};

template <class Output>
tma_output make_tma_output(const context& ctx, const Output& out, bool transposed) {
  if constexpr (may_store_by_tma<Output>) {
    if (detail::stores_by_tma(out) && (!transposed || may_transpose_by_tma<Output>))
      return {detail::tensor_map_of(ctx.call, detail::slots_of(out.c), fragment_rows,
                                    store_buffers::row_bytes),
              true};
  }
  return {};
}

template <class Output>
__device__ ptx::box_corner corner_in(const Output& out, const matrix_box& box) {
  index_t slot = box.batch;
  if constexpr (Output::batch_axes > 1) slot = out.c.map()(box.batch);
  return {static_cast<int>(box.left), static_cast<int>(box.top), static_cast<int>(slot)};
}

/// TMA drops what lies beyond the output's edge, so only there may a box end within a piece. One of
/// `matmul_segments` may end at any row.
template <class Output>
__device__ int pieces_for_tma(const Output& out, const matrix_box& box) {
  constexpr unsigned columns = store_buffers::columns<typename Output::stored>;
  if (box.rows < fragment_rows && static_cast<int>(box.top) + box.rows < static_cast<int>(out.m()))
    return 0;
  const bool overhangs = static_cast<int>(box.left) + box.columns == static_cast<int>(out.n());
  return (box.columns + (overhangs ? columns - 1 : 0)) / columns;
}

/// The results for `Count` runs of a thread's sums, from `first` on, where there is no epilogue.
template <int Count, class Stored, class Sums>
__device__ auto converted_runs(const Sums& sums, int first) {
  return detail::make_array<register_array<Stored, 2>, Count>([&](int r) {
    return detail::make_array<Stored, 2>(
        [&](int e) { return detail::convert<Stored>(sums.run(first + r)[e]); });
  });
}

/// For one warp, and no epilogue.
template <bool IsRagged, class Sums, class Destination>
__device__ __forceinline__ void convert_pieces(const Sums& sums, store_buffers& buffers,
                                               const tma_output& c, const Destination& to,
                                               const matrix_box& box, bool transposed) {
  using output = decltype(to.out);
  using stored = typename output::stored;
  constexpr int columns = store_buffers::columns<stored>, pairs = columns / 4,
                most = Sums::columns / columns;
  if constexpr (may_transpose_by_tma<output>) {
    if (transposed && c.exists) {
      ptx::box_corner corner = detail::corner_in(to.out, box);
      corner.column -= corner.column % warpgroup_rows;  // the warpgroup stores it together
      if (corner.column >= to.out.n()) return;
      const int whole = IsRagged ? box.rows / fragment_rows * fragment_rows : box.rows;
      const unsigned last = buffers.store_transposed<Sums::columns>(
          c.map, corner, box.rows, whole,
          [&](int k) { return detail::converted_runs<4, stored>(sums, 4 * k); });
      if (whole < box.rows && buffers.has_transposed_row(whole))
        buffers.copy(to.out.c,
                     {box.batch, box.top + whole, corner.column, box.rows - whole,
                      lesser(static_cast<int>(to.out.n()) - corner.column, columns)},
                     last);
      return;
    }
  }
  if (box.is_empty()) return;
  const int pieces = c.exists ? lesser(detail::pieces_for_tma(to.out, box), most) : 0;
  if (pieces * columns < box.columns)
    detail::store_patches(sums, buffers.borrow<typename Sums::buffer>(), to, box, transposed,
                          pieces * columns / Sums::patch_columns);
  buffers.store<stored, most>(c.map, detail::corner_in(to.out, box), pieces, [&](int piece) {
    return detail::converted_runs<pairs, stored>(sums, piece * pairs);
  });
}

/// For one warp, where the lanes store everything. Wide patches keep more of an epilogue's loads in
/// flight.
template <class Sums, class Destination>
__device__ __forceinline__ void store_by_lanes(const Sums& sums, store_buffers& buffers,
                                               const Destination& to, const matrix_box& box,
                                               bool transposed) {
  constexpr int columns =
      Sums::columns % wide_patch_columns == 0 ? wide_patch_columns : Sums::patch_columns;
  using buffer = patch_buffer<typename Sums::sum, fragment_rows, columns>;
  detail::store_patches(sums, buffers.borrow<buffer>(), to, box, transposed);
}

}  // namespace detail
}  // namespace cb
