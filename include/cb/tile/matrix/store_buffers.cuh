// The tensor cores stand still while their sums are stored. So a warp only writes them to shared
// memory, and leaves TMA to take them from there. It goes piece by piece, each 128 bytes of its 16
// rows, and has two buffers, so that it fills one while the other is read.
#pragma once

#include <cb/tile/matrix/accumulator.cuh>
#include <cb/tile/matrix/patch_buffer.cuh>
#include <cb/tile/matrix/swizzled_matrix.cuh>
#include <cb/tile/matrix/vector_grid.cuh>
#include <cb/tile/ptx/stmatrix.cuh>
#include <cb/tile/ptx/tma.cuh>
#include <cb/tile/ptx/warpgroup.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A thread's part of any piece of T: pairs of neighbours, in an accumulator's order.
template <class T>
class piece_pairs {
 public:
  static constexpr int row_bytes = 128;

  __device__ void write(unsigned piece, int q, const register_array<T, 2>& pair) const {
    detail::store_array(at(piece, q), pair);
  }

  template <int Count>
  __device__ __forceinline__ auto read(unsigned piece) const {
    return detail::make_array<register_vector<T, 2>, Count>(
        [&](int q) { return detail::vector_from(detail::load_array<2>(at(piece, q))); });
  }

 private:
  using pattern = tile::accumulator<int, fragment_rows, 16>;
  static constexpr int size = sizeof(T);

  __device__ T* at(unsigned piece, int q) const {
    return &detail::at_shared_address<T>(piece + (first_ ^ q / 2 * 8 * size) +
                                         q % 2 * 8 * row_bytes);
  }

  unsigned thread_ = opaque_thread_x();
  unsigned first_ = detail::swizzled<row_bytes>(pattern::row_of(0, thread_),
                                                pattern::column_of(0, thread_) * size);
};

/// For one warp.
class store_buffers {
 public:
  static constexpr int row_bytes = piece_pairs<char>::row_bytes, count = 2,
                       piece_bytes = fragment_rows * row_bytes, bytes = count * piece_bytes;

  /// The columns of a piece.
  template <class T>
  static constexpr int columns = row_bytes / sizeof(T);

  /// The warps' buffers lie side by side from `address`.
  __device__ store_buffers(unsigned address, int warp)
      : address_(address + warp * bytes), warp_(warp) {}

  /// Stores so many `pieces` side by side, from `corner`. `values(piece)` has the thread's pairs of
  /// neighbours, in an accumulator's order.
  template <class T, int MostPieces, int Axes = 3, class Values>
  __device__ __forceinline__ void store(const tensor_map& map, ptx::box_corner corner, int pieces,
                                        const Values& values) {
    const piece_pairs<T> mine;
    CB_UNROLL
    for (int piece = 0; piece < MostPieces; ++piece, corner.column += columns<T>) {
      if (piece >= pieces) break;
      const auto pairs = values(piece);
      const unsigned buffer = next_free();
      CB_UNROLL
      for (int q = 0; q < columns<T> / 4; ++q) mine.write(buffer, q, pairs[q]);
      send<Axes>(map, corner, buffer);
    }
  }

  /// The address of a buffer to fill with a piece, which must then go to `send` or `copy`.
  __device__ unsigned next_free() {
    if (is_leader()) ptx::wait_for_tma_stores<count - 1>();
    __syncwarp();
    return address_ + stores_++ % count * piece_bytes;
  }

  template <int Axes = 3>
  __device__ static void send(const tensor_map& map, const ptx::box_corner& corner,
                              unsigned buffer) {
    ptx::fence_proxy_async();
    __syncwarp();
    if (is_leader()) {
      ptx::tma_store<Axes>(map, corner, buffer);
      ptx::commit_tma_stores();
    }
  }

  /// Where TMA can't: the lanes copy the buffer's corner to that box, in the output's memory order.
  template <stored_matrices Out>
  __device__ static void copy(const Out& out, const matrix_box& box, unsigned buffer) {
    using T = value_t<Out>;
    const bool by_columns = out.stride(2) != 1 && out.stride(1) == 1;
    const int length = by_columns ? box.rows : box.columns,
              lines = by_columns ? box.columns : box.rows;
    const index_t along = out.stride(by_columns ? 1 : 2), apart = out.stride(by_columns ? 2 : 1);
    T* const corner = detail::opaque_global(&out(box.batch, box.top, box.left));
    const patch_walk walk(1, length);
    __syncwarp();
    CB_UNROLL_BY(1)
    for (int e = walk.column; e < length; e += warp_size) {
      CB_UNROLL_BY(4)
      for (int line = walk.row; line < lines; line += walk.step())
        corner[line * apart + e * along] = detail::at_shared_address<T>(
            buffer + detail::swizzled<row_bytes>(by_columns ? e : line,
                                                 (by_columns ? line : e) * sizeof(T)));
    }
    if (is_leader()) ptx::commit_tma_stores();  // an empty group, since `next_free` counts them
  }

  /// For a warpgroup, and 16-bit types: stores the transpose of its 64 rows, which has so many
  /// `rows`. A warp has only 32 bytes of each of those. So the four fill each other's buffers, and
  /// each then stores its own. `values(k)` has the thread's pairs of the k-th 16 columns. Only
  /// pieces that start within the first so many `rows_by_tma` are sent. It returns the warp's last
  /// buffer, for a `copy` of any other.
  template <int MostRows, class Values>
  __device__ __forceinline__ unsigned store_transposed(const tensor_map& map,
                                                       ptx::box_corner corner, int rows,
                                                       int rows_by_tma, const Values& values) {
    const int rank = warp_ % warps_in_warpgroup, warpgroup = warp_ / warps_in_warpgroup;
    const unsigned lane = opaque_thread_x() % warp_size;
    const unsigned mine = detail::swizzled<row_bytes>(
        lane / 16 * 8 + lane % 8, (rank * fragment_rows + lane / 8 % 2 * 8) * 2);
    unsigned buffer = 0;
    CB_UNROLL
    for (int first = 0; first < MostRows; first += warps_in_warpgroup * fragment_rows) {
      if (first >= rows) break;
      buffer = next_free();
      ptx::sync_warpgroup(warpgroup);
      CB_UNROLL
      for (int owner = 0; owner < warps_in_warpgroup; ++owner)
        ptx::store_transposed_matrices(buffer + (owner - rank) * bytes + mine,
                                       values(first / fragment_rows + owner));
      ptx::fence_proxy_async();
      ptx::sync_warpgroup(warpgroup);
      const int down = first + rank * fragment_rows;
      if (is_leader()) {
        if (down < rows_by_tma)
          ptx::tma_store(map, {corner.column, corner.row + down, corner.batch}, buffer);
        ptx::commit_tma_stores();
      }
    }
    return buffer;
  }

  /// Whether `store_transposed` leaves that row to this warp.
  __device__ bool has_transposed_row(int row) const {
    return row / fragment_rows % warps_in_warpgroup == warp_ % warps_in_warpgroup;
  }

  /// Lends both buffers, for a store that TMA can't do.
  template <class Buffer>
  __device__ Buffer& borrow() const {
    static_assert(sizeof(Buffer) <= bytes);
    drain();
    __syncwarp();
    return detail::at_shared_address<Buffer>(address_);
  }

  /// Shared memory must outlive the stores that read it.
  __device__ static void drain() {
    if (is_leader()) ptx::wait_for_tma_stores<0>();
  }

 private:
  __device__ static bool is_leader() { return thread_x() % warp_size == 0; }

  unsigned address_, stores_ = 0;
  int warp_;
};

}  // namespace detail
}  // namespace cb
