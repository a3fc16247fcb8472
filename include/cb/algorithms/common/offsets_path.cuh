// The merge path. Think of the elements and the offsets as one sorted list, in which each offset
// stands just before the element that it names, and so ends the segment before:
//
//   offsets 0 3 3 5      | a b c | | d e |
//
// Equal pieces of that list are equal work, whether segments are huge, tiny or empty.
#pragma once

#include <cb/algorithms/common/offsets.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Offsets>
CB_HOST_DEVICE index_t path_length(const Offsets& offsets) {
  return offsets.elements + offsets.size();
}

/// How many of the list's first `steps` are offsets. Offset j is at step `offsets[j] + j`.
template <class Offsets>
CB_HOST_DEVICE index_t offsets_within(const Offsets& offsets, index_t steps) {
  steps = lesser(steps, detail::path_length(offsets));
  return detail::partition_point<index_t>(greater(steps - offsets.elements, 0),
                                          lesser(steps, offsets.size()),
                                          [&](index_t j) { return offsets[j] + j < steps; });
}

/// The same for every lane of a warp, whose halves may each have `steps` of their own. A half tries
/// 16 places at once, and so waits for memory a quarter as often.
template <class Offsets>
__device__ index_t offsets_within_by_half_warp(const Offsets& offsets, index_t steps) {
  constexpr int half = warp_size / 2;
  steps = lesser(steps, detail::path_length(offsets));
  index_t low = greater(steps - offsets.elements, 0), high = lesser(steps, offsets.size());
  while (__any_sync(all_lanes, low < high ? 1 : 0) != 0) {
    const index_t span = (high - low + half - 1) / half, j = low + (lane() % half + 1) * span - 1;
    const unsigned votes =
        __ballot_sync(all_lanes, low <= j && j < high && offsets[j] + j < steps ? 1 : 0);
    low += __popc(votes >> (lane() & half) & 0xffff) * span;
    high = clamped(low + span - 1, low, high);
  }
  return low;
}

}  // namespace detail
}  // namespace cb
