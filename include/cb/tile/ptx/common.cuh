// What the wrappers of PTX instructions share. With no GPU, each calls its twin in
// `emulator/instructions/`.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/runtime/backend.cuh>

#if CB_CUDA
#include <cb/core/runtime/cuda/generation.cuh>
#endif

namespace cb::detail {

/// A bf16, which is the upper half of a float. Working on its bits spares users `<cuda_bf16.h>`.
struct bf16_bits {
  std::uint16_t bits;
};

template <class T>
concept bf16 = std::same_as<T, __nv_bfloat16> || std::same_as<T, bf16_bits>;

template <class T>
concept e4m3 = std::same_as<T, __nv_fp8_e4m3>;

/// PTX names shared memory by 32-bit addresses.
__device__ inline unsigned shared_address(const void* pointer,
                                          [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
#else
  return emulate_shared_address(pointer, site);
#endif
}

template <class T>
__device__ T& at_shared_address(unsigned address, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  return *static_cast<T*>(__cvta_shared_to_generic(address));
#else
  return *reinterpret_cast<T*>(shared_bytes_at(address, sizeof(T), alignof(T), site));
#endif
}

#if !CB_CUDA
/// What a tensor core makes of an element. It ignores the bits of a float that tf32 lacks.
template <class T>
double tensor_core_value(const void* element) {
  if constexpr (bf16<T> || std::same_as<T, float>) {
    std::conditional_t<bf16<T>, std::uint16_t, std::uint32_t> bits = 0;
    memcpy(&bits, element, sizeof(bits));
    return std::bit_cast<float>(bf16<T> ? std::uint32_t{bits} << 16
                                        : std::uint32_t{bits} >> 13 << 13);
  } else {
    T value{};
    memcpy(static_cast<void*>(&value), element, sizeof(T));
    return detail::convert<double>(value);
  }
}
#endif

}  // namespace cb::detail
