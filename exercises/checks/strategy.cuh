#pragma once

#include "verdict.cuh"

inline void checks() {
  for (const int n : {1, 2, 1025}) {
    thrust::device_vector<int> x(n, 1);
    cb::add(pairs.threads(32), x, cb::iota(n), x);
    for (int i = 0; i < n; ++i)
      expect(x[i] == i + 1, "each element should be computed exactly once");
    expect(blockDim.x == 32, "the launch should respect `.threads(32)`");
  }
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
