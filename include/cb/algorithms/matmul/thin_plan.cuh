// How the threads of `thin.cuh` share a product out, so that their accesses coalesce and there are
// enough of them.
#pragma once

#include <cb/algorithms/matmul/schedule.cuh>
#include <cb/tile/matrix/line_loader.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A thread has so many rows of results, and takes so many terms of each in a step.
inline constexpr int thin_rows = 4, thin_depth = 4, thin_threads = 128;

/// How many blocks a multiprocessor must hold. Fewer would leave too few loads in flight.
template <class Accumulator>
inline constexpr int thin_blocks = sizeof(Accumulator) > 8   ? 1
                                   : sizeof(Accumulator) > 4 ? 5
                                                             : 6;

/// How a or b lies, and how many of its rows or columns a thread takes.
struct thin_operand {
  bool k_major;
  vector_axis vectors;
  int lines;
};

/// `by_span` is (batches, m or n, k).
template <int Lines, class Node>
thin_operand thin_operand_of(const Node& by_span) {
  const oriented x(by_span);
  vector_axis vectors = vector_axis::neither;
  if constexpr (stored_matrices<Node>) {
    if (x.k_major && detail::vectorizable<thin_depth>(x.node)) vectors = vector_axis::along_lines;
    if (!x.k_major && detail::has_whole_vectors<Lines>(x.node)) vectors = vector_axis::across_lines;
  }
  return {x.k_major, vectors, Lines};
}

/// How m or n is shared out. A thread's lines are neighbours where it can move them as a vector.
/// Otherwise they are striped, so that neighbouring threads have neighbouring lines.
struct thin_axis {
  int shares, apart;
  vector_axis vectors;

  thin_axis(index_t extent, const thin_operand& x, bool stores_vectors)
      : shares(static_cast<int>(ceil_div(extent, x.lines))),
        apart(stores_vectors || x.vectors == vector_axis::across_lines ? 1 : shares),
        vectors(x.vectors) {}

  __device__ line_set lines_of(int share, int each, index_t extent) const {
    const int first = apart == 1 ? share * each : share;
    int count = 1;
    CB_UNROLL
    for (int i = 1; i < each; ++i) count += first + i * apart < static_cast<int>(extent) ? 1 : 0;
    return {first, apart, count};
  }
};

/// A share is one thread's results. Several threads may add up each, and several blocks.
struct thin_plan {
  bool stores_vectors;
  thin_axis down, across;
  int shares;
  bool rows_first;  // whether neighbouring shares lie one below the other
  unravel<3, int> place;
  int lane_bits = 0, lowest_bit = 0;  // of a thread's number, which say where along k it is
  int slices = 1, slice_length = 0;

  thin_plan(const product_size& size, const thin_operand& a, const thin_operand& b,
            bool c_has_vectors, bool may_reorder)
      // Vectors of results need neighbouring lines of b, which a K-major one reads less well.
      : stores_vectors(c_has_vectors &&
                       (!b.k_major || size.k <= 2 || size.n <= b.lines ||
                        (b.vectors == vector_axis::along_lines && size.m > size.k))),
        down(size.m, a, false),
        across(size.n, b, stores_vectors),
        shares(static_cast<int>(size.batches) * down.shares * across.shares),
        // The threads that read the same part of the larger operand stand together.
        rows_first(size.m < size.n && size.m < size.k),
        place(coords<3>{size.batches, rows_first ? across.shares : down.shares,
                        rows_first ? down.shares : across.shares}) {
    const index_t steps = size.k / thin_depth;
    const index_t wanted =
        index_t{device_info().multiprocessors} * thin_blocks<float> * thin_threads;
    if (may_reorder) {
      // Lanes along k coalesce in a K-major operand, and scatter in the other kind.
      const bool k_major = (size.m > size.n ? a : b).k_major, both = a.k_major && b.k_major;
      const index_t least = both ? 8 : k_major ? 2 : 1;
      const index_t most = both      ? thin_threads
                           : k_major ? 8
                                     : greater(warp_size / (down.shares * across.shares), 4);
      lane_bits = log2_of(static_cast<int>(
          lesser(clamped(wanted / shares, least, most), greater<index_t>(steps / 2, 1))));
      lowest_bit = k_major ? 0 : log2_of(warp_size) - lane_bits;
    }
    const index_t each = steps >> lane_bits;
    // Blocks share a sum only while there are too few threads, since that takes a second launch.
    const index_t cuts = each > 6 ? lesser(wanted / (index_t{shares} << lane_bits), each / 2) : 1;
    const index_t length =
        round_up(ceil_div(size.k, clamped<index_t>(cuts, size.fewest_slices, 65535)),
                 thin_depth << lane_bits);
    slice_length = static_cast<int>(length);
    slices = static_cast<int>(ceil_div(size.k, length));
  }

  index_t blocks() const { return ceil_div(index_t{shares} << lane_bits, thin_threads); }

  /// This thread's. Some in the last block lie beyond the end.
  __device__ int share() const {
    return block_x() * (thin_threads >> lane_bits) +
           (thread_x() >> (lowest_bit + lane_bits) << lowest_bit) +
           (thread_x() & ((1 << lowest_bit) - 1));
  }

  /// Among the threads that have the same share.
  __device__ int rank() const { return thread_x() >> lowest_bit & ((1 << lane_bits) - 1); }

  /// Its matrix, and its number down and across that.
  __device__ coords<3, int> coordinates_of(int share) const {
    const coords<3, int> at = place(share);
    return rows_first ? coords<3, int>{at[0], at[2], at[1]} : at;
  }
};

}  // namespace detail
}  // namespace cb
