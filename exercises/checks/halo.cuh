#pragma once

#include "verdict.cuh"

inline cb::access_counts check_blur(int rows, int columns) {
  const int size = rows * columns, margin = side * (columns + 1);
  thrust::device_vector<int> in(size + margin, 1000), out(size + margin, -1);
  const auto value = [&](int y, int x) {
    return 0 <= y && y < rows && 0 <= x && x < columns ? 1 + (y * columns + x) * 37 % 101 : 0;
  };
  for (int i = 0; i < size; ++i) in[i] = value(i / columns, i % columns);
  const auto counts = without_races([&] {
    cb::launch({{(columns + side - 1) / side, (rows + side - 1) / side}, {side, side}}, sum_of_nine,
               cb::view(in.data().get(), rows, columns), cb::view(out.data().get(), rows, columns));
  });
  for (int i = 0; i < size; ++i) {
    int sum = 0;
    for (int tap = 0; tap < 9; ++tap)
      sum += value(i / columns + tap / 3 - 1, i % columns + tap % 3 - 1);
    expect(out[i] == sum,
           "a result should be the sum of its nine pixels. Does the halo have its corners, and "
           "zeros outside the picture?");
  }
  for (int i = size; i < size + margin; ++i)
    expect(out[i] == -1, "nothing should be written past the edge");
  return counts;
}

inline void checks() {
  check_blur(21, 37);
  constexpr int rows = 3 * side, columns = 3 * side, warps = rows * columns / 32;
  expect(check_blur(rows, columns).global_requests <= 7 * warps,
         "too many loads from global memory: read the neighbours from the tile");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
