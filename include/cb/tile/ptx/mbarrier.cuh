// Barriers in shared memory that count arrivals and bytes, and the clusters of blocks that share
// them. `<cuda/ptx>` has most of these instructions, but would slow every product's compilation.
#pragma once

#include <cb/tile/ptx/common.cuh>

#if !CB_CUDA
#include <cb/emulator/instructions/mbarrier.cuh>
#endif

namespace cb::detail::ptx {

/// A phase ends once all its arrivals, and all the bytes that they announced, have come.
class mbarrier {
 public:
  __device__ unsigned address() const { return shared_address(&state_); }

  __device__ void init(int arrivals, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
#else
    emulate_mbarrier_init(address(), arrivals, site);
#endif
  }

  __device__ void arrive_expecting(int bytes, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
#else
    emulate_mbarrier_arrive(own_block_in_cluster(), address(), bytes, site);
#endif
  }

  /// Arrives at this barrier's twin in one of the cluster's blocks.
  __device__ void arrive_in(int block, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
    asm volatile(
        "{ .reg .b32 twin;\n"
        "  mapa.shared::cluster.u32 twin, %0, %1;\n"
        "  mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(address()),
        "r"(block)
        : "memory");
#else
    emulate_mbarrier_arrive(block, address(), 0, site);
#endif
  }

  /// Waits for the end of the phase with this parity.
  __device__ void wait(int parity, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
    // NOLINTNEXTLINE(bugprone-infinite-loop): the instruction sets it
    for (int has_ended = 0; has_ended == 0;)
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
          : "=r"(has_ended)
          : "r"(address()), "r"(parity)
          : "memory");
#else
    emulate_mbarrier_wait(address(), parity, site);
#endif
  }

 private:
  std::uint64_t state_;
};

/// Between `init` and the barrier that publishes it to the cluster.
__device__ inline void fence_barrier_init() {
#if CB_CUDA
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
#endif
}

/// For every thread of the cluster. It orders no memory access.
__device__ inline void cluster_sync([[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
#else
  emulate_cluster_arrive(site);
  emulate_cluster_wait(site);
#endif
}

}  // namespace cb::detail::ptx
