// Weights of 8 bits stay that narrow through memory and shared memory, and become 16-bit floats
// only in the registers that `mma.sync` reads. Both 16-bit types hold every such weight exactly.
#pragma once

#include <cb/tile/ptx/common.cuh>

// NOLINTBEGIN(bugprone-reserved-identifier): declared only, as in `number.cuh`
struct __half2;
struct __nv_fp8x2_e4m3;
struct __nv_fp8x2_e5m2;
// NOLINTEND(bugprone-reserved-identifier)

namespace cb::detail::ptx {

#if CB_CUDA
/// The signed bytes 0 and 2 of a word. Converting instructions are slow. But such a byte is its low
/// seven bits less its top one, and each can be put in the last places of a float whose unit there
/// is 1.
template <class Wide>
__device__ unsigned widen_integers(unsigned bytes) {
  const auto in_floats = [&](unsigned mask) {
    constexpr unsigned offsets = bf16<Wide> ? 0x43004300 : 0x64006400;  // 128, or 1024
    unsigned floats = 0;  // `bytes & mask | offsets`, for which nvcc would take two instructions
    asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(floats) : "r"(bytes), "r"(mask), "r"(offsets));
    return floats;
  };
  const unsigned low = in_floats(0x007f007f), top = in_floats(0x00800080);
  unsigned wide = 0;
  if constexpr (!bf16<Wide>) {
    asm("sub.f16x2 %0, %1, %2;" : "=r"(wide) : "r"(low), "r"(top));
  } else if constexpr (this_pass >= generation::ampere) {
    constexpr unsigned minus_ones = 0xbf80bf80;
    asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(wide) : "r"(top), "r"(minus_ones), "r"(low));
  } else {
    const float first = __uint_as_float(low << 16) - __uint_as_float(top << 16),
                second = __uint_as_float(low >> 16 << 16) - __uint_as_float(top >> 16 << 16);
    wide = __byte_perm(__float_as_uint(first), __float_as_uint(second), 0x7632);
  }
  return wide;
}
#endif

/// The two low bytes of `pair`, as two `Wide` in one register.
template <class Wide, class Narrow>
__device__ unsigned widen_pair(unsigned pair) {
  unsigned wide = 0;
#if !CB_CUDA
  for (int e = 0; e < 2; ++e) {
    const auto byte = static_cast<std::uint8_t>(pair >> 8 * e);
    const auto value = detail::convert<Wide>(static_cast<float>(tensor_core_value<Narrow>(&byte)));
    memcpy(reinterpret_cast<char*>(&wide) + e * sizeof(Wide), &value, sizeof(Wide));
  }
#else
  if constexpr (std::same_as<Narrow, std::int8_t>) {
    wide = ptx::widen_integers<Wide>(__byte_perm(pair, 0, 0x0100));
  } else {
    // The toolkit picks the conversion that this GPU has.
    using narrow_pair = std::conditional_t<e4m3<Narrow>, __nv_fp8x2_e4m3, __nv_fp8x2_e5m2>;
    narrow_pair narrow;
    narrow.__x = static_cast<std::uint16_t>(pair);
    if constexpr (bf16<Wide>) {
      const auto floats = static_cast<float2>(narrow);
      wide = __byte_perm(__float_as_uint(floats.x), __float_as_uint(floats.y), 0x7632);
    } else {
      const auto halves = static_cast<std::conditional_t<bf16<Wide>, Wide, __half2> >(narrow);
      memcpy(&wide, &halves, sizeof(wide));
    }
  }
#endif
  return wide;
}

/// The same for two bytes that were read apart.
template <class Wide, class Narrow>
__device__ unsigned widen_pair(unsigned first, unsigned second) {
#if !CB_CUDA
  return ptx::widen_pair<Wide, Narrow>(first | second << 8);
#else
  if constexpr (std::same_as<Narrow, std::int8_t>) {
    return ptx::widen_integers<Wide>(__byte_perm(first, second, 0x0400));
  } else {
    return ptx::widen_pair<Wide, Narrow>(__byte_perm(first, second, 0x0040));
  }
#endif
}

}  // namespace cb::detail::ptx
