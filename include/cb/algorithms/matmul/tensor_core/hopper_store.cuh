// The epilogue of the Hopper kernel. The tensor cores stand still while a tile is stored, so where
// it can, a warp only writes its finished values to shared memory, and leaves TMA to take them from
// there. What is left goes the way of `visitor.cuh`.
#pragma once

#include <cb/algorithms/matmul/tensor_core/hopper_producer.cuh>
#include <cb/tile/ptx/stmatrix.cuh>
#include <cb/tile/ptx/wgmma.cuh>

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
    const auto& slots = detail::slots_of(out.c);
    const auto ascends = [&](int axis) {
      return slots.extent(axis) == 1 || slots.stride(axis) > 0;
    };
    return detail::has_whole_vectors<widest_access / sizeof(typename Output::stored)>(out.c) &&
           ascends(0) && ascends(1) && slots.extent(0) <= INT32_MAX;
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
      return {detail::tensor_map_of(ctx, detail::slots_of(out.c), fragment_rows), true};
  }
  return {};
}

/// For one warp.
class fragment_writer {
 public:
  __device__ fragment_writer(unsigned char* buffers, int warp, const tma_output& c)
      : buffers_(buffers), warp_(warp), c_(c) {}

  template <class Fragment, class Destination>
  __device__ __forceinline__ void write(const Fragment& fragment, const Destination& to,
                                        const output_box& box, bool transposed) {
    if constexpr (may_transpose_by_tma<decltype(to.out)>) {
      if (transposed && c_.exists) return write_transposed(fragment, to.out, box);
    }
    if (box.rows <= 0 || box.columns <= 0) return;
    int pieces = 0, first_patch = 0;
    if constexpr (may_store_by_tma<decltype(to.out)>) {
      if (c_.exists) pieces = pieces_for_tma<Fragment>(to.out, box);
      first_patch =
          pieces * (step_depth<typename decltype(to.out)::stored> / Fragment::patch_columns);
    }
    if (first_patch * Fragment::patch_columns < box.columns) {
      static_assert(sizeof(typename Fragment::buffer) <= store_buffers * store_buffer_bytes);
      drain();
      __syncwarp();
      detail::store_patches(fragment, *reinterpret_cast<typename Fragment::buffer*>(buffers_), to,
                            box, first_patch, transposed);
    }
    if constexpr (may_store_by_tma<decltype(to.out)>) write_pieces(fragment, to.out, box, pieces);
  }

  /// Shared memory must outlive the stores that read it.
  __device__ static void drain() {
    if (is_leader()) ptx::wait_for_tma_stores<0>();
  }

 private:
  __device__ static bool is_leader() { return thread_x() % warp_size == 0; }

  template <class Output>
  __device__ static int slot_of(const Output& out, const output_box& box) {
    if constexpr (Output::batch_axes == 1) {
      return static_cast<int>(box.batch);
    } else {
      return static_cast<int>(out.c.map()(box.batch));
    }
  }

  __device__ unsigned char* free_buffer() const {
    if (is_leader()) ptx::wait_for_tma_stores<store_buffers - 1>();
    __syncwarp();
    return buffers_ + stores_ % store_buffers * store_buffer_bytes;
  }

  /// TMA drops what lies beyond the output's edges, but an epilogue must never run there.
  template <class Fragment, class Output>
  __device__ static int pieces_for_tma(const Output& out, const output_box& box) {
    constexpr unsigned columns = step_depth<typename Output::stored>;
    if (box.rows < fragment_rows && !Output::is_mere_conversion) return 0;
    const bool overhangs = Output::is_mere_conversion &&
                           static_cast<int>(box.left) + box.columns == static_cast<int>(out.n());
    return lesser((box.columns + (overhangs ? columns - 1 : 0)) / columns,
                  Fragment::columns / columns);
  }

  template <class Fragment, class Output>
  __device__ __forceinline__ void write_pieces(const Fragment& fragment, const Output& out,
                                               const output_box& box, int pieces) {
    using stored = typename Output::stored;
    constexpr int columns = step_depth<stored>, pairs = columns / 4, bytes = sizeof(stored);
    const unsigned thread = opaque_thread_x();
    const int i = fragment.first_row(thread), j = fragment.first_column(thread);
    const unsigned first = swizzled(i, j * bytes);
    const int slot = slot_of(out, box);
    CB_UNROLL
    for (int piece = 0; piece < Fragment::columns / columns; ++piece) {
      if (piece >= pieces) break;
      const auto values = detail::finish_runs<pairs>(fragment, piece * pairs, out,
                                                     {box.batch, box.top + i, box.left + j});
      unsigned char* const buffer = free_buffer();
      CB_UNROLL
      for (int q = 0; q < pairs; ++q)
        detail::store_array(
            reinterpret_cast<stored*>(buffer + (first ^ (fragment.column(q) * bytes)) +
                                      fragment.row(q) * shared_row_bytes),
            values[q]);
      ptx::fence_for_tma_store();
      __syncwarp();
      if (is_leader()) {
        ptx::tma_store(
            c_.map, {static_cast<int>(box.left) + piece * columns, static_cast<int>(box.top), slot},
            shared_address(buffer));
        ptx::commit_tma_stores();
      }
      ++stores_;
    }
  }

  /// Transposed, a warp has only 32 bytes of each row of c. So the warpgroup's four warps fill each
  /// other's buffers, 16 rows to a buffer, and each then stores its own.
  template <class Fragment, class Output>
  __device__ __forceinline__ void write_transposed(const Fragment& fragment, const Output& out,
                                                   const output_box& box) {
    constexpr int warps = 4, apart = store_buffers * store_buffer_bytes;
    const int rank = warp_ % warps, left = static_cast<int>(box.left) - rank * fragment_rows;
    if (left >= out.n()) return;
    const int slot = slot_of(out, box);
    const unsigned lane = opaque_thread_x() % warp_size;
    const unsigned mine =
        swizzled(lane / 16 * 8 + lane % 8, (rank * fragment_rows + lane / 8 % 2 * 8) * 2);
    CB_UNROLL
    for (int first = 0; first < Fragment::columns; first += warps * fragment_rows) {
      if (first >= box.rows) break;
      const unsigned buffer = shared_address(free_buffer());
      ptx::sync_warpgroup(warp_ / warps);
      CB_UNROLL
      for (int owner = 0; owner < warps; ++owner)
        ptx::store_transposed_matrices(
            buffer + (owner - rank) * apart + mine,
            detail::finish_runs<4>(fragment, first / 4 + 4 * owner, out, {}));
      ptx::fence_for_tma_store();
      ptx::sync_warpgroup(warp_ / warps);
      const int down = first + rank * fragment_rows;
      if (is_leader()) {
        if (down < box.rows)
          ptx::tma_store(c_.map, {left, static_cast<int>(box.top) + down, slot}, buffer);
        ptx::commit_tma_stores();
      }
      ++stores_;
    }
  }

  unsigned char* buffers_;
  int warp_;
  const tma_output& c_;
  unsigned stores_ = 0;
};

}  // namespace detail
}  // namespace cb
