// The tiles of `register_tiled`, as measured on an H200.
#pragma once

#include <cb/matmul/schedule.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A warp's lanes stand 4 down and 8 across.
inline constexpr int lanes_down = 4, lanes_across = 8;

template <int WarpsDown, int WarpsAcross, int ThreadRows, int ThreadColumns, int Depth, int Blocks,
          int PercentOfPeak>
struct fma_tuning {
  static constexpr int warps_across = WarpsAcross, threads = WarpsDown * WarpsAcross * warp_size;
  static constexpr int thread_rows = ThreadRows, rows = WarpsDown * lanes_down * ThreadRows;
  static constexpr int thread_columns = ThreadColumns,
                       columns = WarpsAcross * lanes_across * ThreadColumns;
  static constexpr int depth = Depth, blocks_per_multiprocessor = Blocks;
  /// Along the rows of a thread's tile, so that each step shares an operand with the last, and
  /// finds it in the reuse cache.
  static constexpr bool to_and_fro = true;

  static constexpr int fmas_per_cycle = 128 * PercentOfPeak / 100;
  static constexpr tile_shape shape{rows,
                                    columns,
                                    depth,
                                    Blocks,
                                    rows * columns * depth / fmas_per_cycle,
                                    500 + rows * columns / 16};
};

// clang-format off
//                           warps  thread  depth  blocks  % of peak
using fma_large = fma_tuning<2, 2,  16, 8,   8,     2,     78>;
using fma_flat  = fma_tuning<1, 4,   4, 8,  16,     4,     55>;
using fma_tall  = fma_tuning<4, 1,   8, 4,  16,     4,     50>;

/// One tile for all shapes, for values of a given size: what fits in registers.
template <std::size_t Bytes>
using fma_for = std::conditional_t<Bytes <= 4,  fma_tuning<4, 2,  8, 8,  8,  2,  70>,
                std::conditional_t<Bytes <= 8,  fma_tuning<4, 2,  8, 4,  8,  1,  35>,
                std::conditional_t<Bytes <= 16, fma_tuning<4, 2,  4, 4,  8,  1,  15>,
                std::conditional_t<Bytes <= 64, fma_tuning<4, 2,  2, 2,  4,  1,   4>,
                                                fma_tuning<2, 2,  1, 1,  2,  1,   1>>>>>;
// clang-format on

/// For floats in other semirings, where a step is two instructions and leaves no slot free for any
/// other. The larger tile has less to fetch for each step.
struct unfused_large : fma_tuning<4, 2, 16, 8, 8, 1, 78> {
  static constexpr bool to_and_fro = false;
};

}  // namespace detail
}  // namespace cb
