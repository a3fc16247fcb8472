// Plain CUDA, as a course hands it out. With no GPU, `tools/cb-nvcc --trace -run` shows what is
// slow in each kernel. Then give the tile a column more, and take away the barrier.
#include <cstdio>
#include <numeric>
#include <vector>

constexpr int tile_side = 32, side = 256;

__global__ void direct(const float* in, float* out) {
  const unsigned x = blockIdx.x * tile_side + threadIdx.x, y = blockIdx.y * tile_side + threadIdx.y;
  out[x * side + y] = in[y * side + x];
}

__global__ void tiled(const float* in, float* out) {
  __shared__ float tile[tile_side][tile_side];
  const unsigned left = blockIdx.x * tile_side, top = blockIdx.y * tile_side;
  tile[threadIdx.y][threadIdx.x] = in[(top + threadIdx.y) * side + left + threadIdx.x];
  __syncthreads();
  out[(left + threadIdx.y) * side + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

int main() {
  std::vector<float> values(side * side);
  std::iota(values.begin(), values.end(), 0.0F);
  const std::size_t bytes = values.size() * sizeof(float);
  float *x = nullptr, *turned = nullptr;
  cudaMalloc(&x, bytes);
  cudaMalloc(&turned, bytes);
  cudaMemcpy(x, values.data(), bytes, cudaMemcpyHostToDevice);

  const dim3 grid(side / tile_side, side / tile_side), block(tile_side, tile_side);
  direct<<<grid, block>>>(x, turned);
  cudaMemset(x, 0, bytes);
  tiled<<<grid, block>>>(turned, x);

  cudaMemcpy(values.data(), x, bytes, cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < side * side; ++i) wrong += values[i] == static_cast<float>(i) ? 0 : 1;
  std::printf("%d wrong after two transposes\n", wrong);
  cudaFree(x);
  cudaFree(turned);
  return wrong == 0 ? 0 : 1;
}
