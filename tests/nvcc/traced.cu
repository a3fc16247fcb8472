// Kernels whose traces `test_trace.py` knows.
#include <cooperative_groups.h>

constexpr int side = 32;

__constant__ float scale[1] = {1};

__global__ void transpose(const float* in, float* out) {
  __shared__ float tile[side][side];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.x * side + threadIdx.y];  // strided
  __syncthreads();
  out[threadIdx.y * side + threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // conflicted
}

__global__ void copy(const float* in, float* out) { out[threadIdx.x] = scale[0] * in[threadIdx.x]; }

__global__ void reverse(float* x) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = x[threadIdx.x];       // racing write
  x[threadIdx.x] = staged[63 - threadIdx.x];  // racing read
}

__global__ void meet_too_late(float* x) {
  const unsigned own = blockIdx.x * blockDim.x + threadIdx.x;
  x[own] = 1;
  __syncthreads();
  const float other = x[own ^ 64];
  cooperative_groups::this_grid().sync();
  x[own + 128] = other;
}

__global__ void meet_in_time(float* x) {
  const unsigned own = blockIdx.x * blockDim.x + threadIdx.x;
  for (int turn = 0; turn < 3; ++turn) {
    const float other = x[own ^ 64];
    cooperative_groups::this_grid().sync();
    x[own] = other;
    __syncthreads();
    x[own ^ 32] += 1;
    cooperative_groups::this_grid().sync();
  }
}

int main() {
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, sizeof(float) * side * side);
  cudaMalloc(&out, sizeof(float) * side * side);
  for (int turn = 0; turn < 2; ++turn) transpose<<<1, dim3(side, side)>>>(in, out);
  copy<<<1, 64>>>(in, out);
  reverse<<<1, 64, 64 * sizeof(float)>>>(out);
  void* arguments[] = {static_cast<void*>(&out)};
  cudaLaunchCooperativeKernel(meet_too_late, 2, 64, arguments);
  cudaLaunchCooperativeKernel(meet_in_time, 2, 64, arguments);
}
