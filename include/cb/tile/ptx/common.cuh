// What the wrappers of PTX instructions share.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/runtime/cuda/generation.cuh>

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
__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

template <class T>
__device__ T& at_shared_address(unsigned address) {
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

}  // namespace cb::detail
