// From sm_80 on, a load can ask the L2 cache to fetch more than it needs. Before that, it is a
// plain load.
#pragma once

#include <cb/operand/pack.cuh>

namespace cb::detail {

/// Whether a T is moved as one word, of a size that the function below can hint.
template <class T>
inline constexpr bool is_hintable =
    sizeof(T) == alignof(T) && sizeof(T) >= 4 && sizeof(T) <= widest_access;

/// `*from`, but the cache fetches `Lines` whole lines, 1 or 2.
template <int Lines, class T>
__device__ T load_with_lines(const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (is_hintable<T>) {
    constexpr int fetched = Lines * cache_line_bytes;
    std::uint32_t bits[sizeof(T) / 4];
    if constexpr (sizeof(bits) == 4) {
      asm volatile("ld.global.L2::%2B.b32 %0, [%1];" : "=r"(bits[0]) : "l"(from), "n"(fetched));
    } else if constexpr (sizeof(bits) == 8) {
      asm volatile("ld.global.L2::%3B.v2.b32 {%0, %1}, [%2];"
                   : "=r"(bits[0]), "=r"(bits[1])
                   : "l"(from), "n"(fetched));
    } else {
      asm volatile("ld.global.L2::%5B.v4.b32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(bits[0]), "=r"(bits[1]), "=r"(bits[2]), "=r"(bits[3])
                   : "l"(from), "n"(fetched));
    }
    pack<T, 1> result;
    memcpy(static_cast<void*>(&result), bits, sizeof(bits));
    return result[0];
  }
#endif
  return *from;
}

}  // namespace cb::detail
