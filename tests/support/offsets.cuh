// Random segments.
#pragma once

#include "testing.cuh"

namespace testing {

/// Segments of a few scales, from an offset that needn't be 0.
inline mirrored<int> ragged_offsets(dice& die, index_t elements) {
  std::vector<int> offsets{static_cast<int>(die.roll(0, 1) * die.roll(0, elements / 8))};
  const index_t usual = die.pick({2, 8, 40, 700});
  while (true) {
    const index_t next =
        offsets.back() + die.roll(0, die.one_in(2 + elements / usual / 4) ? elements : usual);
    if (next > elements && die.one_in(8)) break;
    if (next <= elements) offsets.push_back(static_cast<int>(next));
  }
  return {dense(offsets.size()), [next = offsets.begin()]() mutable { return *next++; }};
}

}  // namespace testing
