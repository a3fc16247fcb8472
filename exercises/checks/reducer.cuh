#pragma once

#include "verdict.cuh"

inline void checks() {
  for (const int dip : {1, 256, 333, 699}) {
    thrust::device_vector<int> x(700, 5);
    expect(cb::reduce(cb::via::warp_shuffle, x, is_sorted{}), "equal neighbours are in order");
    x[dip] = 4;
    expect(!cb::reduce(cb::via::warp_shuffle, x, is_sorted{}),
           "a fall may lie within a stretch, or between two");
  }
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
