// Programmatic dependent launch: on Hopper a kernel may start while the one ahead of it in the
// stream still runs, which hides the gap between them. Only code built for Hopper can wait for that
// one, so only such code may be launched that way.
//
// The kernel ahead can be anyone's, so a dependent kernel neither reads nor writes global memory
// until it has waited. It waits even if it has nothing to do, for the sake of the kernel behind.
#pragma once

#include <cb/core/runtime/config.cuh>

namespace cb::detail {

__device__ inline void let_next_kernel_start() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// It reads nothing, so a dependent kernel may call it before it has waited.
__device__ inline void prefetch_to_l2([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Returns once the kernel ahead has ended, and its writes can be seen.
__device__ inline void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace cb::detail
