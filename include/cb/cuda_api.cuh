// CUDA's own global names, for kernels from a course or a book: the toolkit's under nvcc, and
// emulated otherwise. It is apart from `<cb/cb.cuh>`, since a program may define such names itself.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/kernel.cuh>

#if CB_CUDA
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#else
#include <cb/emulator/cuda_api/atomics.cuh>
#include <cb/emulator/cuda_api/bits.cuh>
#include <cb/emulator/cuda_api/cooperative_groups.cuh>
#include <cb/emulator/cuda_api/group_reduce.cuh>
#include <cb/emulator/cuda_api/group_scan.cuh>
#include <cb/emulator/cuda_api/math.cuh>
#include <cb/emulator/cuda_api/runtime.cuh>
#include <cb/emulator/cuda_api/vector_types.cuh>
#include <cb/emulator/cuda_api/warp.cuh>

namespace cb::detail {

inline const uint3& thread_index(call_site at = {}) {
  require_kernel("threadIdx", at);
  return threadIdx;
}

}  // namespace cb::detail

// A kernel that has only lost its `<<< >>>` would otherwise run as one thread, and say nothing.
#define threadIdx cb::detail::thread_index()
#endif

#include <cb/core/runtime/restore_macros.cuh>
