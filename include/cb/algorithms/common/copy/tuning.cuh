// The sizes that the copy kernels run best with, as measured on Hopper.
#pragma once

#include <cb/core/operand/plan.cuh>

namespace cb::detail {

struct row_tuning {
  int threads;
  int loads;  // that each thread has in flight, over all its inputs
};

inline constexpr row_tuning rows_by_vectors{.threads = 256, .loads = 2};
inline constexpr row_tuning rows_by_elements{.threads = 256, .loads = 16};

/// A tile of larger ones would lie on the stack, several times over. CUDA sets a stack aside for
/// each thread that the device can hold, which for elements of 10 KB came to tens of gigabytes.
inline constexpr std::size_t largest_tiled_element_bytes = 512;

/// A tile's side, counted in squares of 16 bytes a side, each of which a thread transposes.
inline constexpr int squares_in_side = 16;

/// Boxes are as large as so many blocks on a multiprocessor can have. While some wait for their
/// loads, the others keep it busy.
struct box_tuning {
  int threads;
  int at_once;
};

inline constexpr box_tuning transposing_boxes{.threads = 256, .at_once = 4};
inline constexpr box_tuning elementwise_boxes{.threads = 128, .at_once = 8};

/// A box of an elementwise copy takes no more of a row, so that a broadcast row serves several.
inline constexpr index_t longest_box_row_bytes = 4096;

/// A box takes such a row of the output whole.
inline constexpr index_t longest_uncut_row_bytes = 512;

// The rasterization groups of `tile_order.cuh`. Whole rows of the output are best, unless the
// input's rows are so far apart that they all fall on the same few memory channels, or the output's
// so long that the cache forgets the sectors that neighbouring boxes share.

inline index_t group_of_squares(index_t tiles_in_row, index_t input_pitch_bytes) {
  const bool rows_collide = input_pitch_bytes % (128 << 10) == 0 && tiles_in_row > 16;
  return rows_collide || tiles_in_row > 4096 ? 1 : tiles_in_row;
}

inline index_t group_of_boxes(index_t boxes_in_row) {
  return boxes_in_row > 256 ? 16 : boxes_in_row;
}

}  // namespace cb::detail
