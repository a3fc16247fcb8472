// From sm_80 on, a load can ask the L2 cache to evict its line last. Such a line outlives the
// kernel, and crowds out the next one's data, so whoever holds a line must release it.
#pragma once

#include <cb/operand/pack.cuh>

namespace cb::detail {

inline constexpr unsigned cache_line_bytes = 128;

/// As `load_pack`, and holds the line.
template <int N, class T>
  requires(N * sizeof(T) == widest_access)
__device__ pack<T, N> load_and_hold(const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  std::uint64_t policy;
  std::uint32_t bits[4];
  asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  asm volatile("ld.global.L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
               : "=r"(bits[0]), "=r"(bits[1]), "=r"(bits[2]), "=r"(bits[3])
               : "l"(from), "l"(policy));
  pack<T, N> result;
  memcpy(static_cast<void*>(&result), bits, sizeof(bits));
  return result;
#else
  return load_pack<N>(from);
#endif
}

/// For threads that hold a run of memory between them. Each line is released once: by the thread
/// at its start, or by the run's first.
__device__ inline void release_hold([[maybe_unused]] const void* held,
                                    [[maybe_unused]] bool first_of_run) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto address = reinterpret_cast<std::uintptr_t>(held), within = address % cache_line_bytes;
  if (within == 0 || first_of_run)
    asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(address - within));
#endif
}

}  // namespace cb::detail
