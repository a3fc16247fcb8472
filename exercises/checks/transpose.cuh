#pragma once

#include "verdict.cuh"

inline cb::access_counts check_transpose(int rows, int columns) {
  const int size = rows * columns, margin = side * (rows + columns);
  thrust::device_vector<float> in(size + margin), out(size + margin, -1);
  for (int i = 0; i < size; ++i) in[i] = static_cast<float>(i);
  const auto counts = without_races([&] {
    cb::launch({{(columns + side - 1) / side, (rows + side - 1) / side}, {side, side}},
               tiled_transpose, cb::view(in.data().get(), rows, columns),
               cb::view(out.data().get(), columns, rows));
  });
  for (int i = 0; i < size; ++i)
    expect(out[i % columns * rows + i / columns] == in[i], "out(j, i) should be in(i, j)");
  for (int i = size; i < size + margin; ++i)
    expect(out[i] == -1, "nothing should be written past the edge");
  return counts;
}

inline void checks() {
  check_transpose(40, 75);
  const cb::access_counts counts = check_transpose(2 * side, 3 * side);
  expect(counts.global_sectors_per_request <= 4,
         "a warp's accesses to global memory don't coalesce: let threadIdx.x run along a row, of "
         "`in` and of `out`");
  expect(counts.shared_ways_per_request <= 1,
         "bank conflicts: a column of the tile lies in one bank. What if its rows were longer?");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
