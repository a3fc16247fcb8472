// What the warpgroups of a block do apart from each other: their own barriers, and their registers.
#pragma once

#include <cb/tile/ptx/common.cuh>

namespace cb::detail::ptx {

/// `__syncthreads` for one warpgroup of a block.
__device__ inline void sync_warpgroup(int number, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile("bar.sync %0, 128;" ::"r"(1 + number) : "memory");
#else
  emulate_named_barrier(1 + number, 128, /*waits=*/true, site);
#endif
}

/// Those before it are for `sync_warpgroup`.
inline constexpr int first_turn_barrier = 9;

/// Warpgroups take turns, with a named barrier for each: it waits there, and the one before it only
/// arrives.
__device__ inline void wait_for_turn(int warpgroup, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile("bar.sync %0, 256;" ::"r"(first_turn_barrier + warpgroup) : "memory");
#else
  emulate_named_barrier(first_turn_barrier + warpgroup, 256, /*waits=*/true, site);
#endif
}
__device__ inline void give_turn_to(int warpgroup, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile("bar.arrive %0, 256;" ::"r"(first_turn_barrier + warpgroup) : "memory");
#else
  emulate_named_barrier(first_turn_barrier + warpgroup, 256, /*waits=*/false, site);
#endif
}

/// Warpgroups of one block may trade registers.
template <int Registers>
__device__ void shrink_registers_to() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
#endif
}
template <int Registers>
__device__ void grow_registers_to() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
#endif
}

}  // namespace cb::detail::ptx
