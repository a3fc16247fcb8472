// Loads and stores that tell the L2 cache what else to fetch, or what it needn't keep.
#pragma once

#include <cb/core/operand/expression.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/vector.cuh>

namespace cb::detail {

/// Whether a T is moved as one word, of a size that the function below can hint.
template <class T>
inline constexpr bool is_hintable =
    sizeof(T) == alignof(T) && sizeof(T) >= 4 && sizeof(T) <= widest_access;

/// `*from`, but from sm_80 on the cache fetches `Lines` whole lines, 1 or 2.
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

/// For memory that won't be read again, so that the L2 cache drops it first, and keeps what will
/// be. What a `take` gathers from is no leaf, and so stays in the cache.
template <class Node>
__device__ value_t<Node> read_for_last_time(const Node& x, const coords<Node::rank>& at) {
#ifdef __CUDA_ARCH__
  using T = value_t<Node>;
  if constexpr (has_children<Node>) {
    return cuda::std::apply(
        [&](const auto&... child) -> T {
          return detail::call_functor(x.functor(), detail::read_for_last_time(child, at)...);
        },
        x.children());
  } else if constexpr (is_view<Node> && is_hintable<T> && sizeof(T) <= 8) {
    using bits = std::conditional_t<sizeof(T) == 4, int, long long>;
    return detail::from_bits<T>(__ldcs(reinterpret_cast<const bits*>(&x[at])));
  } else {
    return x[at];
  }
#else
  return x[at];
#endif
}

}  // namespace cb::detail
