#pragma once

#include "verdict.cuh"

inline void checks() {
  thrust::device_vector<int> sums(64);
  const auto kernel =
      +[](int* out) { out[threadIdx.x] = sum_before(static_cast<int>(threadIdx.x) + 1); };
  cb::launch({1, 64}, kernel, sums.data().get());
  expect(sums[0] == 0, "lane 0 has nothing before it");
  for (int t = 0; t < 32; ++t)
    expect(sums[t] == t * (t + 1) / 2, "lane t should have 1 + 2 + ... + t");
  expect(sums[32] == 0 && sums[34] == 33 + 34, "each warp should start afresh");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
