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

/// In one instruction, where a shift and an or would take two.
__device__ inline unsigned pair_of_bytes(unsigned low, unsigned high) {
#if CB_CUDA
  return __byte_perm(low, high, 0x0040);
#else
  return low | high << 8;
#endif
}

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
    // Converting instructions are slow. But a signed byte is its low seven bits less its top one,
    // and each can be put in the last places of a float whose unit there is 1.
    constexpr unsigned high_byte = bf16<Wide> ? 0x43 : 0x64;  // of 128, or of 1024
    const unsigned both = __byte_perm(pair, high_byte, 0x4140);
    [[maybe_unused]] const unsigned low = both & 0xff7fff7fU, top = both & 0xff80ff80U;
    if constexpr (bf16<Wide> && this_pass < generation::ampere) {
      const auto upper = [](int byte) { return __float_as_uint(static_cast<std::int8_t>(byte)); };
      wide = __byte_perm(upper(pair), upper(pair >> 8), 0x7632);
    } else if constexpr (bf16<Wide>) {
      constexpr unsigned minus_ones = 0xbf80bf80;
      asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(wide) : "r"(top), "r"(minus_ones), "r"(low));
    } else {
      asm("sub.f16x2 %0, %1, %2;" : "=r"(wide) : "r"(low), "r"(top));
    }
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

}  // namespace cb::detail::ptx
