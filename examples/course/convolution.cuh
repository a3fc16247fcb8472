// A convolution, with its weights in constant memory, and a block's stretch and halo in shared
// memory.
#pragma once

#include "sample.cuh"

constexpr int radius = 3, taps = 2 * radius + 1;
static __constant__ float weights[taps];

/// For blocks of 128 threads. Past its ends, the signal keeps its last value.
static __global__ void convolve(const float* in, float* out, int n) {
  __shared__ float stretch[128 + 2 * radius];
  const int t = threadIdx.x, first = blockIdx.x * 128;
  for (int s = t; s < 128 + 2 * radius; s += 128)
    stretch[s] = in[min(max(first + s - radius, 0), n - 1)];
  __syncthreads();

  float sum = 0;
  for (int k = 0; k < taps; ++k) sum += weights[k] * stretch[t + k];
  if (first + t < n) out[first + t] = sum;
}

static bool try_convolution() {
  constexpr int n = 1000;
  const auto in = sample<float>(n), filter = sample<float>(taps);
  const cb::tensor d_in(in, n);
  cb::tensor<float, 1> d_out(n);
  if (cudaMemcpyToSymbol(weights, filter.data(), sizeof(weights)) != cudaSuccess) return false;
  cb::launch({(n + 127) / 128, 128}, convolve, d_in.data(), d_out.data(), n);

  std::vector<float> out(n);
  for (int i = 0; i < n; ++i)
    for (int k = 0; k < taps; ++k) out[i] += filter[k] * in[std::clamp(i + k - radius, 0, n - 1)];
  return d_out.to_host() == out;
}
