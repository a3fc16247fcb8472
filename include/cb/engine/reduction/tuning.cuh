// The sizes that the kernels for an axis run best with, as measured on an H200.
#pragma once

#include <cb/operand/plan.cuh>

namespace cb::detail {

inline constexpr int axis_threads = 256;

/// Packs that each thread has in flight. Large states leave no room for more than one.
template <class State>
inline constexpr int axis_loads = sizeof(State) <= 32 ? 4 : 1;

/// Elements in a pack.
template <class X>
inline constexpr int axis_width = lesser(pack_width<X>, 8);

inline constexpr int longest_staged_row = 200;

/// Rows are cut into slices until there are this many threads for each that the device holds.
inline constexpr int row_waves = 8;

}  // namespace cb::detail
