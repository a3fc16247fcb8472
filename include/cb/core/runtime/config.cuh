// The back end, the index type and the few macros that the rest of cb is written with.
#pragma once

#if __cplusplus < 202002L
#error "cb needs C++20: compile with -std=c++20"
#include "stopping here, to spare you the errors that would follow"
#endif

#include <thrust/detail/config.h>

#include <cstddef>
#include <cstdint>

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
#ifndef __CUDACC__
#error "cb: compile with nvcc, or for the CPU with -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP"
#endif
#define CB_CUDA 1
#include <cuda_runtime.h>
#else
#ifdef __CUDACC__
#error "cb: the CPU back end needs a host compiler: g++ -x c++"
#endif
#define CB_CUDA 0
#include <cb/emulator/keywords.cuh>
#endif

#ifdef __CUDA_ARCH__
#define CB_PRAGMA(text) _Pragma(#text)
#define CB_UNROLL CB_PRAGMA(unroll)
#define CB_UNROLL_BY(n) CB_PRAGMA(unroll n)
#else
#define CB_UNROLL  // a host compiler would warn of the pragma
#define CB_UNROLL_BY(n)
#endif

// If a `__host__ __device__` function calls a host one, nvcc only warns, not at all in a system
// header, and leaves the kernel empty. From a `__device__` function that call is an error. So that
// is what cb's functions are in the pass that compiles for the device, which ignores host code.
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
#define CB_HOST_DEVICE __device__
#else
#define CB_HOST_DEVICE __host__ __device__
#endif

// 1024 threads have 64 registers each. `__launch_bounds__(1024)` says the same, but in the tree
// reductions it leads nvcc to recompute values inside the loop, which costs 15%.
#ifdef __NVCC__
#define CB_MAX_REGISTERS(n) __maxnreg__(n)
#else
#define CB_MAX_REGISTERS(n)
#endif

// Two shared libraries may hold the same templates built for different GPUs, so whatever reaches a
// kernel or a cache stays private to its library. Types that users keep or catch stay visible.
#define CB_LOCAL __attribute__((visibility("hidden")))

namespace cb {

/// The type of every size, stride and index.
using index_t = std::int64_t;

/// The most elements in an operand, and bytes in a buffer. It leaves kernels room to count past the
/// end without overflow.
inline constexpr index_t max_size = index_t{1} << 56;

/// The most axes that an operand has.
inline constexpr int max_rank = 6;
/// The threads in a warp.
inline constexpr int warp_size = 32;

/// True on the CUDA back end, false on the CPU back end.
inline constexpr bool on_gpu = CB_CUDA != 0;

namespace detail {

/// The launch bound of a kernel that some builds leave empty. An empty one then takes a single
/// thread, so launching it by mistake is an error, where it would have done nothing.
constexpr int bound_if(bool is_built, int threads) { return is_built ? threads : 1; }

}  // namespace detail

}  // namespace cb
