// Loads, stores and prefetches that tell the L2 cache what will be needed.
#pragma once

#include <cb/core/runtime/backend.cuh>
#include <cb/tile/vector.cuh>

namespace CB_LOCAL cb {
namespace tile {

/// What the caches should do with a tile. It is a hint, which only vectors of 16 bytes pass on.
enum class caching : std::uint8_t {
  normal,    ///< keep it as long as anything else
  streaming  ///< drop it first, since it won't be used again soon
};

}  // namespace tile

namespace detail {

/// For a word of up to 16 bytes.
template <tile::caching How, std::size_t Bytes>
__device__ aligned_word<Bytes> load_with(const aligned_word<Bytes>* from) {
#ifdef __CUDA_ARCH__
  aligned_word<Bytes> word;
  if constexpr (Bytes == 16 && How == tile::caching::streaming) {
    asm volatile("ld.cs.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(word.parts[0]), "=r"(word.parts[1]), "=r"(word.parts[2]),
                   "=r"(word.parts[3])
                 : "l"(from)
                 : "memory");
  } else {
    word = *from;
  }
  return word;
#else
  return *from;
#endif
}

template <tile::caching How, std::size_t Bytes>
__device__ void store_with(aligned_word<Bytes>* to, const aligned_word<Bytes>& word) {
#ifdef __CUDA_ARCH__
  const auto& parts = word.parts;
  if constexpr (Bytes < 16) {
    *to = word;
  } else if constexpr (How == tile::caching::streaming) {
    asm volatile("st.cs.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(parts[0]), "r"(parts[1]),
                 "r"(parts[2]), "r"(parts[3])
                 : "memory");
  } else {  // nvcc at times splits a plain store in four
    asm volatile("st.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(parts[0]), "r"(parts[1]),
                 "r"(parts[2]), "r"(parts[3])
                 : "memory");
  }
#else
  *to = word;
#endif
}

/// nvcc would often split this store too, and its parts would meet in the same banks.
template <std::size_t Bytes>
__device__ void store_shared_word(aligned_word<Bytes>* to, const aligned_word<Bytes>& word) {
#ifdef __CUDA_ARCH__
  [[maybe_unused]] const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  [[maybe_unused]] const auto& parts = word.parts;
  if constexpr (Bytes == 16) {
    asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(parts[0]),
                 "r"(parts[1]), "r"(parts[2]), "r"(parts[3])
                 : "memory");
  } else if constexpr (Bytes == 8) {
    asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(address), "r"(parts[0]), "r"(parts[1])
                 : "memory");
  } else {
    *to = word;
  }
#else
  *to = word;
#endif
}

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
    register_array<T, 1> result;
    memcpy(static_cast<void*>(&result), bits, sizeof(bits));
    return result[0];
  }
#endif
  return *from;
}

/// Of the whole 16-byte words among those bytes.
__device__ inline void prefetch_bytes([[maybe_unused]] const void* first,
                                      [[maybe_unused]] int bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  const int skipped = static_cast<int>((0 - address) % 16), size = (bytes - skipped) & -16;
  if (size > 0)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address + skipped), "r"(size));
#endif
}

}  // namespace detail
}  // namespace cb
