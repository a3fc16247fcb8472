#pragma once

#include "verdict.cuh"

inline void checks() {
  thrust::device_vector<int> sums(64);
  const auto kernel = +[](int* out) { out[threadIdx.x] = warp_sum(static_cast<int>(threadIdx.x)); };
  cb::launch({1, 64}, kernel, sums.data().get());
  expect(sums[0] == 496, "lane 0 should have 0 + 1 + ... + 31");
  for (int t = 0; t < 64; ++t)
    expect(sums[t] == (t < 32 ? 496 : 1520), "every lane should have its own warp's sum");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
