// A transpose through a padded tile, by blocks of 32 x 8 threads.
#pragma once

#include "sample.cuh"

static __global__ void padded_transpose(const float* in, float* out, int rows, int columns) {
  __shared__ float tile[32][33];
  const int top = blockIdx.y * 32, left = blockIdx.x * 32, x = threadIdx.x;
  for (int y = threadIdx.y; y < min(32, rows - top); y += blockDim.y)
    if (left + x < columns) tile[y][x] = in[(top + y) * columns + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < min(32, columns - left); y += blockDim.y)
    if (top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}

static bool try_transpose() {
  constexpr int rows = 72, columns = 120;
  const auto in = sample<float>(rows * columns, 1000);
  const cb::tensor d_in(in, rows, columns);
  cb::tensor<float, 2> d_out(columns, rows);
  cb::launch({dim3(4, 3), dim3(32, 8)}, padded_transpose, d_in.data(), d_out.data(), rows, columns);

  std::vector<float> out(in.size());
  for (int i = 0; i < rows * columns; ++i) out[i % columns * rows + i / columns] = in[i];
  return d_out.to_host() == out;
}
