// A product of square matrices, by tiles in shared memory.
#pragma once

#include "sample.cuh"

template <int Tile>
__global__ void tiled_matmul(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[Tile][Tile];
  __shared__ float b_tile[Tile][Tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * Tile + y, column = blockIdx.x * Tile + x;

  float sum = 0;
  for (int start = 0; start < n; start += Tile) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    b_tile[y][x] = start + y < n && column < n ? b[(start + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < Tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

static bool try_matmul() {
  constexpr int n = 40;
  const auto a = sample<float>(n * n), b = sample<float>(n * n, 7);
  const cb::tensor d_a(a, n, n), d_b(b, n, n);
  cb::tensor<float, 2> d_c(n, n);
  cb::launch({dim3(3, 3), dim3(16, 16)}, tiled_matmul<16>, d_a.data(), d_b.data(), d_c.data(), n);

  std::vector<float> c(a.size());
  for (int i = 0; i < n * n; ++i)
    for (int k = 0; k < n; ++k) c[i] += a[i / n * n + k] * b[k * n + i % n];
  return d_c.to_host() == c;
}
