// CUDA's keywords and built-in variables, for a host compiler.
#pragma once

// The toolkit's headers define these names too, so where they exist they go first.
#if __has_include(<vector_types.h>)
#define CB_HAS_TOOLKIT
#include <cuda_runtime_api.h>
#else
struct uint3 {
  unsigned x, y, z;
};
struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
#endif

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

inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
inline constexpr int warpSize = 32;
