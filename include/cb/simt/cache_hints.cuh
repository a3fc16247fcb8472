// From sm_80 on, a load can ask the L2 cache to fetch more than it needs, and to hold its line: to
// evict it last. A held line outlives the kernel, and crowds out the next one's data, so whoever
// holds a line must release it. Where there are no hints, these are plain loads and stores.
#pragma once

#include <cb/operand/pack.cuh>

namespace cb::detail {

/// Whether N neighbouring T are moved as one word, of a size that the functions below can hint.
template <class T, int N = 1>
inline constexpr bool is_hintable = (makes_words<T, N> || sizeof(T) == alignof(T)) &&
                                    N * sizeof(T) >= 4 && N * sizeof(T) <= widest_access;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
struct eviction_policies {
  std::uint64_t unchanged, normal, last;

  __device__ eviction_policies() {
    asm("createpolicy.fractional.L2::evict_unchanged.b64 %0;" : "=l"(unchanged));
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(normal));
    asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(last));
  }
};
#endif

/// As `load_pack`, but the cache fetches `Lines` whole lines, 1 or 2, and keeps them if it `holds`.
template <int N, int Lines = 1, class T>
__device__ pack<T, N> load_with_lines(const T* from, [[maybe_unused]] bool holds) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (is_hintable<T, N>) {
    constexpr int fetched = Lines * cache_line_bytes;
    const eviction_policies evict;
    const std::uint64_t policy = holds ? evict.last : evict.unchanged;
    std::uint32_t bits[N * sizeof(T) / 4];
    if constexpr (sizeof(bits) == 4) {
      asm volatile("ld.global.L2::cache_hint.L2::%3B.b32 %0, [%1], %2;"
                   : "=r"(bits[0])
                   : "l"(from), "l"(policy), "n"(fetched));
    } else if constexpr (sizeof(bits) == 8) {
      asm volatile("ld.global.L2::cache_hint.L2::%4B.v2.b32 {%0, %1}, [%2], %3;"
                   : "=r"(bits[0]), "=r"(bits[1])
                   : "l"(from), "l"(policy), "n"(fetched));
    } else {
      asm volatile("ld.global.L2::cache_hint.L2::%6B.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
                   : "=r"(bits[0]), "=r"(bits[1]), "=r"(bits[2]), "=r"(bits[3])
                   : "l"(from), "l"(policy), "n"(fetched));
    }
    pack<T, N> result;
    memcpy(static_cast<void*>(&result), bits, sizeof(bits));
    return result;
  }
#endif
  return detail::load_pack<N>(from);
}

/// As `store_pack`, and releases the line if it was `held`.
template <int N, class T>
__device__ void store_and_release(T* to, const pack<T, N>& values, [[maybe_unused]] bool held) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (is_hintable<T, N>) {
    const eviction_policies evict;
    const std::uint64_t policy = held ? evict.normal : evict.unchanged;
    std::uint32_t bits[N * sizeof(T) / 4];
    memcpy(bits, &values, sizeof(bits));
    if constexpr (sizeof(bits) == 4) {
      asm volatile("st.global.L2::cache_hint.b32 [%0], %1, %2;" ::"l"(to), "r"(bits[0]),
                   "l"(policy));
    } else if constexpr (sizeof(bits) == 8) {
      asm volatile("st.global.L2::cache_hint.v2.b32 [%0], {%1, %2}, %3;" ::"l"(to), "r"(bits[0]),
                   "r"(bits[1]), "l"(policy));
    } else {
      asm volatile("st.global.L2::cache_hint.v4.b32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(to),
                   "r"(bits[0]), "r"(bits[1]), "r"(bits[2]), "r"(bits[3]), "l"(policy));
    }
    return;
  }
#endif
  detail::store_pack(to, values);
}

/// For threads that hold a run of memory between them, and don't store to it. Each line is released
/// once: by the thread at its start, or by the run's first.
__device__ inline void release_hold([[maybe_unused]] const void* held,
                                    [[maybe_unused]] bool first_of_run) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto address = reinterpret_cast<std::uintptr_t>(held), within = address % cache_line_bytes;
  if (within == 0 || first_of_run)
    asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(address - within));
#endif
}

}  // namespace cb::detail
