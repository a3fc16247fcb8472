// The epilogue of the Hopper kernel. TMA stores the pieces that it can, and what is left goes the
// way of `visitor.cuh`.
#pragma once

#include <cb/algorithms/matmul/tensor_core/tuning.cuh>
#include <cb/tile/matrix/tma_boxes.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Whether a row of a buffer, a piece, holds a whole number of patches' results.
template <class Output>
concept may_store_by_tma =
    stored_matrices<decltype(Output::c)> && 4 % sizeof(typename Output::stored) == 0;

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
__device__ ptx::box_corner corner_in(const Output& out, const output_box& box) {
  index_t slot = box.batch;
  if constexpr (Output::batch_axes > 1) slot = out.c.map()(box.batch);
  return {static_cast<int>(box.left), static_cast<int>(box.top), static_cast<int>(slot)};
}

/// TMA drops what lies beyond the output's edges, but an epilogue must never run there.
template <class Sums, class Output>
__device__ int pieces_for_tma(const Output& out, const output_box& box) {
  constexpr unsigned columns = store_buffers::columns<typename Output::stored>;
  if (box.rows < fragment_rows && !Output::is_mere_conversion) return 0;
  const bool overhangs = Output::is_mere_conversion &&
                         static_cast<int>(box.left) + box.columns == static_cast<int>(out.n());
  return lesser((box.columns + (overhangs ? columns - 1 : 0)) / columns, Sums::columns / columns);
}

/// For one warp. If `transposed`, the rows of its sums are the box's columns.
template <class Sums, class Destination>
__device__ __forceinline__ void store_warp_tile(const Sums& sums, store_buffers& buffers,
                                                const tma_output& c, const Destination& to,
                                                const output_box& box, bool transposed) {
  using output = decltype(to.out);
  if constexpr (may_transpose_by_tma<output>) {
    if (transposed && c.exists) {
      ptx::box_corner corner = detail::corner_in(to.out, box);
      corner.column -= corner.column % warpgroup_rows;  // the warpgroup stores it together
      if (corner.column >= to.out.n()) return;
      return buffers.store_transposed<Sums::columns>(c.map, corner, box.rows, [&](int k) {
        return detail::finish_runs<4>(sums, 4 * k, to.out, {});
      });
    }
  }
  if (box.rows <= 0 || box.columns <= 0) return;
  int pieces = 0, first_patch = 0;
  if constexpr (may_store_by_tma<output>) {
    if (c.exists) pieces = detail::pieces_for_tma<Sums>(to.out, box);
    first_patch = pieces * (store_buffers::columns<typename output::stored> / Sums::patch_columns);
  }
  if (first_patch * Sums::patch_columns < box.columns)
    detail::store_patches(sums, buffers.borrow<typename Sums::buffer>(), to, box, first_patch,
                          transposed);
  if constexpr (may_store_by_tma<output>) {
    using stored = typename output::stored;
    constexpr int columns = store_buffers::columns<stored>, pairs = columns / 4;
    const unsigned thread = opaque_thread_x();
    const coords<3> first{box.batch, box.top + sums.first_row(thread),
                          box.left + sums.first_column(thread)};
    buffers.store<stored, Sums::columns / columns>(
        c.map, detail::corner_in(to.out, box), pieces,
        [&](int piece) { return detail::finish_runs<pairs>(sums, piece * pairs, to.out, first); });
  }
}

}  // namespace detail
}  // namespace cb
