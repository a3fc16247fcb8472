// Packed arithmetic: one instruction works on all the narrow elements of a register. A fast GPU has
// time for only about four integer instructions for each byte that it reads.
#pragma once

#include <cb/core/functor/named_reducers.cuh>
#include <cb/tile/vector.cuh>

namespace cb::detail {

template <class Reducer>
concept finds_greatest = std::derived_from<Reducer, operator_reducer<maximum>>;

/// `min` or `max`, to which it makes no difference if an element comes twice.
template <class Reducer>
concept finds_extreme =
    finds_greatest<Reducer> || std::derived_from<Reducer, operator_reducer<minimum>>;

template <class T, int N>
concept has_packed_extremes =
    is_packed<T, N> && (float16<T> || (std::integral<T> && !std::same_as<T, bool>));

/// The greater or the lesser of each half of two registers, as numbers of the 16-bit type `Half`.
template <bool Greater, class Half>
__device__ std::uint32_t extremes_of_halves(std::uint32_t a, std::uint32_t b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (std::integral<Half>) {
    if constexpr (std::is_signed_v<Half>) a = Greater ? __vmaxs2(a, b) : __vmins2(a, b);
    if constexpr (!std::is_signed_v<Half>) a = Greater ? __vmaxu2(a, b) : __vminu2(a, b);
  } else if constexpr (std::same_as<Half, __half>) {
    if constexpr (Greater) asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    if constexpr (!Greater) asm("min.NaN.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  } else {
    if constexpr (Greater) asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    if constexpr (!Greater) asm("min.NaN.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  }
  return a;
#else
  const register_vector<Half, 2> left{{a}}, right{{b}};
  return register_vector<Half, 2>::of([&](int e) { return extreme<Greater>{}(left[e], right[e]); })
      .parts[0];
#endif
}

/// The greatest or the least element of `vector(0)` to `vector(Count - 1)`. The hardware compares
/// no bytes, but of two 16-bit numbers the one with the greater upper byte is the greater. So each
/// byte takes a turn as an upper one.
template <bool Greater, class T, int Count, class Get>
__device__ T packed_extreme(const Get& vector) {
  using half =
      std::conditional_t<sizeof(T) == 2, T,
                         std::conditional_t<std::is_signed_v<T>, std::int16_t, std::uint16_t>>;
  std::uint32_t best = vector(0).parts[0];
  CB_UNROLL
  for (int k = 0; k < Count; ++k) {
    const auto values = vector(k);
    CB_UNROLL
    for (const std::uint32_t part : values.parts) {
      best = detail::extremes_of_halves<Greater, half>(best, part);
      if constexpr (sizeof(T) == 1)
        best = detail::extremes_of_halves<Greater, half>(best, part << 8);
    }
  }
  best = detail::extremes_of_halves<Greater, half>(best, best << 16);
  return detail::from_bits<T>(best >> (32 - 8 * sizeof(T)));
}

/// The sum of a vector of bytes, as dot products with ones.
template <class T, int N>
  requires(std::integral<T> && sizeof(T) == 1)
__device__ int packed_sum(const register_vector<T, N>& bytes) {
  int sum = 0;
#ifdef __CUDA_ARCH__
  using part = std::conditional_t<std::is_signed_v<T>, int, unsigned>;
  CB_UNROLL
  for (const std::uint32_t four : bytes.parts)
    sum = __dp4a(part(four), part(0x01010101), part(sum));
#else
  for (int e = 0; e < N; ++e) sum += bytes[e];
#endif
  return sum;
}

}  // namespace cb::detail
