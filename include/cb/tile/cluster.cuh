// On Hopper, the blocks of a cluster run at once, and can write to each other's shared memory. Code
// for any other GPU, and the emulator, must be launched with clusters of one block.
#pragma once

#include <cb/core/runtime/config.cuh>

namespace cb::detail {

/// The most that a kernel may have without opting in. `largest_cluster` may allow fewer.
inline constexpr int most_blocks_in_cluster = 8;

struct cluster_place {
  int blocks, block;  // of the cluster, and this one among them
  index_t cluster;
};

__device__ inline cluster_place place_in_cluster() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  return {static_cast<int>(__clusterSizeInBlocks()), static_cast<int>(__clusterRelativeBlockRank()),
          __clusterIdx().x};
#else
  return {1, 0, blockIdx.x};
#endif
}

/// Every warp of the cluster arrives, and then waits. The writes of a warp that `publishes` them
/// can be seen after the wait, which takes a slow fence.
__device__ inline void arrive_in_cluster([[maybe_unused]] bool publishes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if (publishes) asm volatile("barrier.cluster.arrive.aligned;" ::: "memory");
  if (!publishes) asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
#endif
}

__device__ inline void wait_for_cluster() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
#endif
}

/// The same place in the shared memory of another block, which must be known to have started.
template <class T>
__device__ T* in_block_of_cluster(T* own, [[maybe_unused]] int block) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm("mapa.u64 %0, %0, %1;" : "+l"(own) : "r"(block));
#endif
  return own;
}

}  // namespace cb::detail
