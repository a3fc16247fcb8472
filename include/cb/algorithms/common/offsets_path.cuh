// The merge path. Think of the elements and the offsets as one sorted list, in which each offset
// stands just before the element that it names, and so ends the segment before:
//
//   offsets 0 3 3 5      | a b c | | d e |
//
// Equal pieces of that list are equal work, whether segments are huge, tiny or empty.
#pragma once

#include <cb/algorithms/common/offsets.cuh>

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

}  // namespace detail
}  // namespace cb
