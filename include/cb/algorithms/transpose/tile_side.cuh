// The square tile of the textbook transposes.
#pragma once

#include <cb/algorithms/transpose/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A warp wide, unless the elements are so large that the tile wouldn't fit in shared memory.
template <class T>
inline constexpr int tile_side = sizeof(T) <= 32    ? 32
                                 : sizeof(T) <= 512 ? 8
                                                    : 2;

/// A tile for each block: along x for the columns, y for the rows and z for the batch.
template <class In>
dims tiles_over(const In& in) {
  static_assert(sizeof(value_t<In>) <= 4096,
                "cb: these elements are too large for a tile: use via::best");
  constexpr int side = tile_side<value_t<In>>;
  return {ceil_div(in.extent(2), side), ceil_div(in.extent(1), side), in.extent(0)};
}

}  // namespace detail
}  // namespace cb
