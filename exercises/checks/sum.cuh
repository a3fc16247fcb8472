#pragma once

#include "verdict.cuh"

inline void checks() {
  constexpr int n = 1000, blocks = (n + threads - 1) / threads;
  thrust::device_vector<int> x(n + threads, 3), total(1, 0);
  without_races(
      [&] { cb::launch({blocks, threads}, add_up, x.data().get(), n, total.data().get()); });
  expect(total[0] == 3 * n, "the total should be the sum of the first n elements");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
