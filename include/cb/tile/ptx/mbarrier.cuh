// Barriers in shared memory that count arrivals and bytes, and the clusters of blocks that share
// them. `<cuda/ptx>` has most of these instructions, but would slow every product's compilation.
#pragma once

#include <cb/tile/ptx/common.cuh>

#if !CB_CUDA
#include <cb/emulator/instructions/mbarrier.cuh>
#endif

namespace cb::detail::ptx {

/// A phase ends once all its arrivals, and all the bytes that they announced, have come. Before
/// sm_80, atomics stand in for the instructions.
class alignas(8) mbarrier {
 public:
  __device__ unsigned address() const { return shared_address(this); }

  __device__ void init(int arrivals, [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
    emulate_mbarrier_init(address(), arrivals, site);
#elif defined(CB_FROM_SM_80)
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
#else
    expected_ = arrivals;
    arrived_ = 0;
#endif
  }

  __device__ void arrive([[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
    emulate_mbarrier_arrive(own_block_in_cluster(), address(), 0, site);
#elif defined(CB_FROM_SM_80)
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory");
#else
    __threadfence_block();
    atomicInc(&arrived_, 2 * expected_ - 1);
#endif
  }

  /// With bytes that TMA will bring.
  __device__ void arrive_expecting([[maybe_unused]] int bytes,
                                   [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
    emulate_mbarrier_arrive(own_block_in_cluster(), address(), bytes, site);
#elif defined(CB_FROM_SM_90)
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
#endif
  }

  /// Arrives at this barrier's twin in one of the cluster's blocks.
  __device__ void arrive_in([[maybe_unused]] int block, [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
    emulate_mbarrier_arrive(block, address(), 0, site);
#elif defined(CB_FROM_SM_90)
    asm volatile(
        "{ .reg .b32 twin;\n"
        "  mapa.shared::cluster.u32 twin, %0, %1;\n"
        "  mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(address()),
        "r"(block)
        : "memory");
#else
    arrive();
#endif
  }

  /// Arrives later, once all that this thread has asked of `cp.async` has landed.
  __device__ void arrive_after_copies([[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
    emulate_mbarrier_arrive_after_copies(address(), site);
#elif defined(CB_FROM_SM_80)
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(address()) : "memory");
#endif
  }

  /// Waits for the end of the phase with this parity.
  __device__ void wait(int parity, [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
    emulate_mbarrier_wait(address(), parity, site);
#elif defined(CB_FROM_SM_80)
    // NOLINTNEXTLINE(bugprone-infinite-loop): the instruction sets it
    for (int has_ended = 0; has_ended == 0;)
      asm volatile(
#ifdef CB_FROM_SM_90  // this one sleeps
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
#else
          "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; "
          "}"
#endif
          : "=r"(has_ended)
          : "r"(address()), "r"(parity)
          : "memory");
#else
    const volatile unsigned& arrived = arrived_;
    while ((arrived >= expected_ ? 1 : 0) == parity) {
    }
    __threadfence_block();
#endif
  }

 private:
  // The instructions keep their own state here. The atomics count the arrivals of two phases.
  [[maybe_unused]] unsigned expected_, arrived_;
};

/// Between `init` and the barrier that publishes it to the cluster.
__device__ inline void fence_barrier_init() {
#ifdef CB_FROM_SM_90
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
#endif
}

/// For every thread of the cluster. It orders no memory access.
__device__ inline void cluster_sync([[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
  emulate_cluster_arrive(site);
  emulate_cluster_wait(site);
#elif defined(CB_FROM_SM_90)
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
#endif
}

}  // namespace cb::detail::ptx
