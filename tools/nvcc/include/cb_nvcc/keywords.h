// CUDA's keywords. They are macros under nvcc, and programs test for that. Those that the driver
// rewrites stand for themselves, and so pass through the preprocessor.
#pragma once

#undef __host__
#undef __device__
#undef __global__
#undef __shared__
#undef __constant__
#undef __managed__
#undef __forceinline__

#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __launch_bounds__ __launch_bounds__

#define __forceinline__ inline
#define __grid_constant__
#define __maxnreg__(n)
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_assume(claim) static_cast<void>(0)
