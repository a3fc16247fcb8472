// Starting a kernel on the GPU.
#pragma once

#include <cb/runtime/cuda/device.cuh>

namespace CB_LOCAL cb {

/// The block's `config::shared_bytes` of shared memory.
template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(128) unsigned char cb_dynamic_shared[];
  return reinterpret_cast<T*>(cb_dynamic_shared);
}

namespace detail {

inline dim3 to_dim3(dims d) {
  return {static_cast<unsigned>(d.x), static_cast<unsigned>(d.y), static_cast<unsigned>(d.z)};
}

/// Starts the blocks in clusters, whose members run at the same time and can reach each other's shared memory.
/// Unlike `<<< >>>`, the call below returns its own status, so a caller's stale error isn't taken for ours.
template <class... Params>
void start_clusters(const context& ctx, const config& shape, int cluster_size, void (*kernel)(Params...), const std::type_identity_t<Params>&... args) {
  const auto* entry = reinterpret_cast<const void*>(kernel);
  allow_shared(ctx.call, entry, shape.shared_bytes);
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {static_cast<unsigned>(cluster_size), 1, 1};
  const cudaLaunchConfig_t launch{to_dim3(shape.grid), to_dim3(shape.block), shape.shared_bytes, ctx.stream, &cluster, cluster_size > 1 ? 1U : 0U};
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&args))..., nullptr};
  check(cudaLaunchKernelExC(&launch, entry, addresses), ctx.call);
}

template <class... Params>
void start_kernel(const context& ctx, const config& shape, void (*kernel)(Params...), const std::type_identity_t<Params>&... args) {
  start_clusters(ctx, shape, 1, kernel, args...);
}

}  // namespace detail
}  // namespace cb
