// What the wrappers of PTX instructions share. With no GPU, each calls its twin in
// `emulator/instructions/`.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/runtime/backend.cuh>

#if CB_CUDA
#include <cb/core/runtime/cuda/generation.cuh>
#else
#include <cb/core/runtime/cpu/generation.cuh>
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define CB_FROM_SM_80
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define CB_FROM_SM_90
#endif

namespace cb::tile {

/// A `float` that is rounded to 11 significant bits, which is how tensor cores take one.
class tf32 {
 public:
  tf32() = default;
  CB_HOST_DEVICE explicit tf32(float x)
      : bits_(detail::rounded_to_tf32(cuda::std::bit_cast<std::uint32_t>(x), /*to_even=*/true)) {}
  CB_HOST_DEVICE explicit operator float() const { return cuda::std::bit_cast<float>(bits_); }

 private:
  std::uint32_t bits_;
};

}  // namespace cb::tile

namespace cb::detail {

/// A bf16, which is the upper half of a float. Working on its bits spares users `<cuda_bf16.h>`.
struct bf16_bits {
  std::uint16_t bits;
};

template <class T>
concept bf16 = std::same_as<T, __nv_bfloat16> || std::same_as<T, bf16_bits>;

template <class T>
concept e4m3 = std::same_as<T, __nv_fp8_e4m3>;

/// Whether `mma.sync` takes T in that generation. An 8-bit float goes as a `__half`.
template <class T>
__host__ __device__ constexpr bool has_tensor_cores_for(generation built) {
  const bool turing_has = std::same_as<T, __half> || std::same_as<T, std::int8_t> || float8<T>;
  return built >= (turing_has ? generation::turing : generation::ampere);
}

/// Unlike `wgmma`, TMA is also in builds for plain `sm_90`, and for later GPUs.
__device__ inline bool kernel_has_tma() {
#ifdef CB_FROM_SM_90
  return true;
#else
  return running_generation() == generation::hopper;
#endif
}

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
  if constexpr (bf16<T> || std::same_as<T, tile::tf32>) {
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
