// TMA, Hopper's Tensor Memory Accelerator: one thread asks for a whole box of an array to be
// copied, and TMA does the addressing, the edges and the swizzling.
#pragma once

#include <cb/tile/ptx/mbarrier.cuh>

#if CB_CUDA
#include <cb/core/runtime/cuda/tensor_map.cuh>
#else
#include <cb/emulator/instructions/tma.cuh>
#endif

namespace cb::detail::ptx {

struct box_corner {
  int column, row, batch;
};

/// True in one lane of the warp, all of which must ask.
__device__ inline bool elect_one([[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  int elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
#else
  __syncwarp(~0U, site);
  const unobserved quiet;
  return running_emulator().lane() == 0;
#endif
}

/// Elements beyond the array's edges arrive as zeros.
__device__ inline void tma_load(unsigned to, const tensor_map& map, box_corner at, mbarrier& done,
                                [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
      "l"(&map), "r"(at.column), "r"(at.row), "r"(at.batch), "r"(done.address())
      : "memory");
#else
  emulate_tma_load(to, map, {at.column, at.row, at.batch}, done.address(),
                   1U << own_block_in_cluster(), site);
#endif
}

/// Multicast: one read, delivered to the same place and barrier in both blocks of a cluster of two.
__device__ inline void tma_load_multicast(unsigned to, const tensor_map& map, box_corner at,
                                          mbarrier& done, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
      "l"(&map), "r"(at.column), "r"(at.row), "r"(at.batch), "r"(done.address()),
      "h"(std::uint16_t{0b11})
      : "memory");
#else
  emulate_tma_load(to, map, {at.column, at.row, at.batch}, done.address(), 0b11, site);
#endif
}

/// So that the first copy doesn't wait for it.
__device__ inline void prefetch_tensor_map([[maybe_unused]] const tensor_map& map) {
#if CB_CUDA
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
#endif
}

/// Lets TMA see this thread's writes to shared memory.
__device__ inline void fence_for_tma_store() {
#if CB_CUDA
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

__device__ inline void tma_store(const tensor_map& map, box_corner at, unsigned from,
                                 [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(&map),
      "r"(at.column), "r"(at.row), "r"(at.batch), "r"(from)
      : "memory");
#else
  emulate_tma_store(map, {at.column, at.row, at.batch}, from, site);
#endif
}

/// Makes a group of this thread's stores since the last, which may be none.
__device__ inline void commit_tma_stores() {
#if CB_CUDA
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
#else
  emulate_commit_tma_stores();
#endif
}

/// Waits until this thread's earlier groups of stores have read their shared memory.
template <int StillPending>
__device__ void wait_for_tma_stores() {
#if CB_CUDA
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(StillPending) : "memory");
#else
  emulate_wait_for_tma_stores(StillPending);
#endif
}

}  // namespace cb::detail::ptx
