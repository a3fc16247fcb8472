#pragma once

#include "verdict.cuh"

inline void checks() {
  constexpr int rows = 20, columns = 37;
  thrust::device_vector<float> in(std::size_t{rows} * columns), out(in.size(), -1);
  for (int i = 0; i < rows * columns; ++i) in[i] = static_cast<float>(i);
  cb::launch({{3, 2}, {side, side}}, tiled_transpose, cb::view(in, rows, columns),
             cb::view(out, columns, rows));
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j)
      expect(out[j * rows + i] == in[i * columns + j],
             "out(j, i) should be in(i, j), in any order of threads");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
