// Which tensor-core instructions this program was compiled with, for the GPU that it finds itself
// on.
#pragma once

#include <cb/core/runtime/cuda/device.cuh>

namespace CB_LOCAL cb {
namespace detail {

// Each of the compiler's passes has its own value.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr generation this_pass = generation::hopper;
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
inline constexpr generation this_pass = generation::ampere;
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
inline constexpr generation this_pass = generation::turing;
#else
inline constexpr generation this_pass = generation::none;
#endif

/// For a kernel. It is a constant, except on the emulator.
__host__ __device__ constexpr generation running_generation() { return this_pass; }

// No host macro tells `sm_90` from `sm_90a`, or says which image the driver will load. So this
// kernel, which is never run, carries the answer in its launch bounds.
template <int Unit>
static __global__ void __launch_bounds__(Unit* static_cast<int>(this_pass)) report_generation() {}

struct loaded_generation {
  generation value;

  explicit loaded_generation(int /*device*/) {
    const relaxed_capture relaxed;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, report_generation<warp_size>), "matmul");
    value = static_cast<generation>(attributes.maxThreadsPerBlock / warp_size);
  }
};

/// Whether the code that the driver loaded has this kernel's body: see `bound_if`.
template <class... Params>
bool was_built(const char* call, void (*kernel)(Params...)) {
  const relaxed_capture relaxed;
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), call);
  return attributes.maxThreadsPerBlock > bound_if(false, 0);
}

inline generation tensor_generation() { return for_this_device<loaded_generation>("matmul").value; }

inline bool device_has_tma() { return device_info().compute_capability >= 90; }

}  // namespace detail
}  // namespace cb
