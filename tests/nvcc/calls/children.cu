// Kernels that launch kernels.
#include "support.cuh"

TEST_SUITE_BEGIN("children");

// NOLINTBEGIN(modernize-use-nullptr): clang writes a 0 of its own into a kernel's launches
__global__ void count_leaves(int* count, int depth) {
  if (depth == 0) {
    atomicAdd(count, 1);
    return;
  }
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  count_leaves<<<1, 2, 0, stream>>>(count, depth - 1);
  cudaStreamDestroy(stream);
}

__global__ void copy_count(int* counts, const int* factor) { counts[1] = counts[0] * *factor; }

__global__ void count_and_copy(int* counts) {
  int* factor = nullptr;
  if (cudaMalloc(&factor, sizeof(int)) != cudaSuccess) return;
  *factor = 10;
  copy_count<<<1, 1, 0, cudaStreamTailLaunch>>>(counts, factor);
  count_leaves<<<1, 2>>>(counts, 2);
}
// NOLINTEND(modernize-use-nullptr)

TEST_CASE("a tail launch comes after all the other children, and theirs") {
  const on_device<int> counts(2);
  count_and_copy<<<1, 1>>>(counts.get());
  CHECK(counts.read() == ints{8, 80});
}
