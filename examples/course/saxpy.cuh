// y = a x + y, with four floats in each load and store.
#pragma once

#include "sample.cuh"

static __global__ void saxpy(int n, float a, const float* __restrict__ x, float* y) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x;
  for (int i = first; i < n / 4; i += step) {
    const float4 u = __ldg(reinterpret_cast<const float4*>(x) + i);
    const float4 v = reinterpret_cast<float4*>(y)[i];
    reinterpret_cast<float4*>(y)[i] =
        make_float4(a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w);
  }
  for (int i = n / 4 * 4 + first; i < n; i += step) y[i] += a * x[i];
}

static bool try_saxpy() {
  constexpr int n = 10003;
  const auto x = sample<float>(n);
  auto y = sample<float>(n, 7);
  cb::tensor d_x(x, n), d_y(y, n);
  cb::launch({4, 128}, saxpy, n, 2.0F, d_x.data(), d_y.data());

  for (int i = 0; i < n; ++i) y[i] += 2 * x[i];
  return d_y.to_host() == y;
}
