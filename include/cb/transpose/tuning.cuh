// The sizes that the transpose kernels run best with, as measured on an H200.
#pragma once

#include <cb/operand/plan.cuh>

namespace cb::detail {

/// An element of a whole sector or more coalesces by itself.
template <class T>
inline constexpr bool worth_tiling = sizeof(T) <= 32;

/// A tile's side, counted in squares of 16 bytes a side, each of which a thread turns. The short
/// side is for matrices that would leave the long one half empty.
inline constexpr int long_side = 16, short_side = 8;

/// Holding the input in the cache speeds memory up by a percent or so, and takes a microsecond or
/// two to end.
inline constexpr index_t bytes_worth_holding = 256 << 20;

/// On a multiprocessor, which leaves each 64 registers.
inline constexpr int box_threads_at_once = 1024;

struct box_tuning {
  int threads;  // at most
  int loads;    // for each thread
  int run;      // neighbouring elements of the output that a box spans, at least
};

constexpr box_tuning boxes_for(std::size_t element_bytes) {
  const int loads = clamp(96 / static_cast<int>(element_bytes), 1, 24);
  return {.threads = 512,
          .loads = loads,
          .run = 8 * items_within(128, greater<std::size_t>(element_bytes, 4))};
}

/// With the rest of an expression to load as well, a thread has registers for fewer.
constexpr box_tuning mixed_boxes_for(std::size_t element_bytes) {
  const int loads = lesser(16, items_within(64, element_bytes));
  return {.threads = 256, .loads = loads, .run = 8 * loads};
}

// The bands of `tile_order.cuh`. Whole rows of the output are best, unless the input's rows are so
// far apart that they all fall on the same few memory channels, or the output's so long that the
// cache forgets the sectors that neighbouring boxes share.

inline index_t band_of_squares(index_t tiles_in_row, index_t input_pitch_bytes) {
  const bool rows_collide = input_pitch_bytes % (128 << 10) == 0 && tiles_in_row > 16;
  return rows_collide || tiles_in_row > 1024 ? 1 : tiles_in_row;
}

inline index_t band_of_boxes(index_t boxes_in_row) {
  return boxes_in_row > 256 ? 16 : boxes_in_row;
}

inline constexpr index_t in_place_band = 4;

}  // namespace cb::detail
