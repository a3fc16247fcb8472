// Barriers in shared memory that count arrivals and bytes, and the clusters of blocks that share
// them.
#pragma once

#include <cb/simt/ptx/common.cuh>

#include <cuda/ptx>

namespace cb::detail::ptx {

/// A phase ends once all its arrivals, and all the bytes that they announced, have come.
class mbarrier {
 public:
  __device__ void init(int arrivals) { cuda::ptx::mbarrier_init(&state_, arrivals); }

  __device__ void arrive_expecting(int bytes) {
    cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cta,
                                         cuda::ptx::space_shared, &state_, bytes);
  }

  /// Arrives at this barrier's twin in one of the cluster's blocks. `cuda::ptx` has no `mapa`.
  __device__ void arrive_in(int block) {
    asm volatile(
        "{ .reg .b32 twin;\n"
        "  mapa.shared::cluster.u32 twin, %0, %1;\n"
        "  mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(shared_address(&state_)),
        "r"(block)
        : "memory");
  }

  /// Waits for the end of the phase with this parity.
  __device__ void wait(int parity) {
    while (!cuda::ptx::mbarrier_try_wait_parity(&state_, parity)) {
    }
  }

  __device__ std::uint64_t* native_handle() { return &state_; }

 private:
  std::uint64_t state_;
};

/// Between `init` and the barrier that publishes it to the cluster.
__device__ inline void fence_barrier_init() {
  cuda::ptx::fence_mbarrier_init(cuda::ptx::sem_release, cuda::ptx::scope_cluster);
}

/// For every thread of the cluster. It orders no memory access.
__device__ inline void cluster_sync() {
  cuda::ptx::barrier_cluster_arrive(cuda::ptx::sem_relaxed);
  cuda::ptx::barrier_cluster_wait();
}

}  // namespace cb::detail::ptx
