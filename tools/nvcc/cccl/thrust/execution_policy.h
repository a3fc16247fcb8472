// Adds `thrust::cuda::par`, whose work is done at once on any stream.
#pragma once

#include_next <thrust/execution_policy.h>

#include <cuda_runtime.h>

THRUST_NAMESPACE_BEGIN
namespace cuda {

struct stream_policy : device_execution_policy<stream_policy> {
  static stream_policy on(cudaStream_t /*stream*/) { return {}; }
};
inline constexpr stream_policy par{}, par_nosync{};

}  // namespace cuda
THRUST_NAMESPACE_END
