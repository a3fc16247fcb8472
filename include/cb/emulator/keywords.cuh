// CUDA's keywords, for a host compiler.
#pragma once

#include <cb/emulator/thread_calls.cuh>

#undef __host__
#undef __device__
#undef __global__
#undef __shared__
#undef __managed__
#undef __constant__
#undef __grid_constant__
#undef __forceinline__
#undef __launch_bounds__
#undef __align__

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's
#define __host__
#define __device__
#define __global__
// The emulator's blocks take turns with it. The tags are for `tagged_variables.cuh`.
#define __shared__ static __attribute__((abi_tag("cb_shared"), used))
#define __managed__
#ifdef CB_TRACING
#define __constant__ __attribute__((abi_tag("cb_constant")))
#else
#define __constant__
#endif
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
// NOLINTEND(bugprone-reserved-identifier)
