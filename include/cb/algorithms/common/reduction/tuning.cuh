// The sizes that the kernels for an axis run best with, as measured on Hopper.
#pragma once

#include <cb/core/operand/plan.cuh>

namespace cb::detail {

inline constexpr int axis_threads = 256;

/// Vectors that each thread has in flight. Large states leave no room for more than one.
template <class State>
inline constexpr int axis_loads = sizeof(State) <= 32 ? 4 : 1;

/// Elements in a vector. What has no array of its own, as a border hasn't, goes one by one.
template <class X>
inline constexpr int axis_width = X::arrays > 0 ? lesser(vector_width<X>, 8) : 1;

/// Blocks on a multiprocessor that share its memory for their boxes.
inline constexpr int reduction_boxes_at_once = 4;

/// Boxes of narrow elements have short runs, which share cache lines with their neighbours'. Short
/// slices, in several waves of blocks, keep neighbours in step.
template <class X>
inline constexpr int box_waves = items_within(4, X::widest_element);

/// A second launch costs more than it gains on slices of fewer elements.
inline constexpr index_t smallest_box_slice = 8192;

/// Longer rows keep warps busy with no need for boxes, whatever their strides.
inline constexpr index_t longest_boxed_row = 4096;

/// Rows of up to so many elements are quicker in boxes than in registers. An aligned one can leave
/// them as soon as a thread has several vectors.
template <class X>
inline constexpr index_t longest_boxed_aligned_row = 3 * vector_width<X>;

/// Any other must pay for its ends, which for narrow elements take many lanes.
template <class X>
inline constexpr index_t longest_boxed_misaligned_row =
    vector_width<X> >= 8 ? 1024 : 80 * vector_width<X>;

/// Elements that a thread takes from a box at a time.
template <class State>
inline constexpr int box_batch = sizeof(State) <= 16 ? 8 : 4;

/// Threads take more tiles of a row only once there are this many for each that the device holds.
inline constexpr int row_waves = 2;

/// With more, the last blocks would leave the device idle for too long.
inline constexpr int most_tiles_for_thread = 32;

/// A block gets through this many tiles sooner than a second launch would start.
inline constexpr int longest_uncut_row = 4;

}  // namespace cb::detail
