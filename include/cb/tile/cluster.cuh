// On Hopper, the blocks of a cluster run at once, and can write to each other's shared memory. Code
// for any other GPU must be launched with clusters of one block.
#pragma once

#include <cb/core/runtime/backend.cuh>

namespace cb::detail {

struct cluster_place {
  int blocks, block;  // of the cluster, and this one among them
  index_t cluster;
};

__device__ inline cluster_place place_in_cluster() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  return {static_cast<int>(__clusterSizeInBlocks()), static_cast<int>(__clusterRelativeBlockRank()),
          __clusterIdx().x};
#elif CB_CUDA
  return {1, 0, blockIdx.x};
#else
  const unobserved quiet;
  const emulated_cluster& own = running_emulator().cluster();
  return {own.size(), own.rank(), blockIdx.x / own.size()};
#endif
}

/// Every warp of the cluster arrives, and then waits. The writes of a warp that `publishes` them
/// can be seen after the wait, which takes a slow fence.
__device__ inline void arrive_in_cluster([[maybe_unused]] bool publishes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if (publishes) asm volatile("barrier.cluster.arrive.aligned;" ::: "memory");
  if (!publishes) asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
#elif !CB_CUDA
  emulate_cluster_arrive({});
#endif
}

__device__ inline void wait_for_cluster() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
#elif !CB_CUDA
  emulate_cluster_wait({});
#endif
}

/// The same place in the shared memory of another block, which must be known to have started.
template <class T>
__device__ T* in_block_of_cluster(T* own, [[maybe_unused]] int block) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm("mapa.u64 %0, %0, %1;" : "+l"(own) : "r"(block));
#elif !CB_CUDA
  const unobserved quiet;
  own = static_cast<T*>(running_emulator().in_block(block, own, {}));
#endif
  return own;
}

}  // namespace cb::detail
