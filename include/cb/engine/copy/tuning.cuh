// The sizes that the copy kernels run best with, as measured on an H200.
#pragma once

#include <cb/operand/plan.cuh>

namespace cb::detail {

struct row_tuning {
  int threads;
  int loads;  // that each thread has in flight, over all its inputs
};

inline constexpr row_tuning rows_by_packs{.threads = 256, .loads = 2};
inline constexpr row_tuning rows_by_elements{.threads = 256, .loads = 16};

/// An element of a whole sector or more coalesces by itself.
template <class T>
inline constexpr bool worth_tiling = sizeof(T) <= 32;

/// A tile's side, counted in squares of 16 bytes a side, each of which a thread transposes. The
/// short side is for matrices that would leave the long one half empty.
inline constexpr int long_side = 16, short_side = 8;

/// Fetching whole cache lines pays where a row is long beside what that wastes at its ends.
template <class Operand>
bool has_long_rows(const Operand& operand, int axis) {
  bool all =
      operand.extent(axis) * index_t{sizeof(value_t<Operand>)} >= index_t{4} * cache_line_bytes;
  operand.for_each_leaf([&](const auto& leaf) { all = all && leaf.stride(axis) == 1; });
  return all;
}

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
