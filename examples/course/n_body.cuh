// The pull of gravity on each body from all the others, which pass through shared memory in tiles.
#pragma once

#include "sample.cuh"

constexpr float softening = 0.25F;

/// A body's `w` is its mass. There is a thread for each, in blocks of 64.
static __global__ void n_body(const float4* bodies, float3* pulls, int n) {
  __shared__ float4 tile[64];
  const int i = blockIdx.x * 64 + threadIdx.x;
  const float4 me = bodies[i];
  float3 pull = make_float3(0, 0, 0);
  for (int start = 0; start < n; start += 64) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (const float4 other : tile) {
      const float3 d = make_float3(other.x - me.x, other.y - me.y, other.z - me.z);
      const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + softening);
      const float strength = other.w * inverse * inverse * inverse;
      pull = make_float3(pull.x + strength * d.x, pull.y + strength * d.y, pull.z + strength * d.z);
    }
    __syncthreads();
  }
  pulls[i] = pull;
}

static bool try_n_body() {
  constexpr int n = 192;
  const auto b = sample<float>(4 * n);
  const cb::tensor d_bodies(b, n, 4);
  cb::tensor<float, 2> d_pulls(n, 3);
  cb::launch({n / 64, 64}, n_body, reinterpret_cast<const float4*>(d_bodies.data()),
             reinterpret_cast<float3*>(d_pulls.data()), n);

  const auto pulls = d_pulls.to_host();
  for (int e = 0; e < 3 * n; ++e) {
    double pull = 0;
    for (int j = 0; j < n; ++j) {
      const auto d = [&](int axis) { return b[4 * j + axis] - b[e / 3 * 4 + axis]; };
      pull += b[4 * j + 3] * d(e % 3) /
              std::pow(d(0) * d(0) + d(1) * d(1) + d(2) * d(2) + softening, 1.5);
    }
    if (!(std::abs(pulls[e] - pull) < 1e-3)) return false;
  }
  return true;
}
