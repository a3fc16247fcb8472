// Starting a kernel on the GPU.
#pragma once

#include <cb/runtime/cuda/device.cuh>
#include <cb/runtime/cuda/stream.cuh>

namespace CB_LOCAL cb {

/// The block's `config::shared_bytes` of shared memory.
template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(128) unsigned char cb_dynamic_shared[];
  return reinterpret_cast<T*>(cb_dynamic_shared);
}

namespace detail {

// The emulator checks these two, and says which line was wrong. A GPU doesn't.
struct call_site {};
__device__ inline void require_kernel(const char* /*what*/, call_site /*at*/) {}
__device__ inline void require_whole_block(const char* /*function*/, call_site /*at*/) {}

template <class T>
__device__ T read_partly_unused(const T* at) {
  return *at;
}

inline dim3 to_dim3(dims d) {
  return {static_cast<unsigned>(d.x), static_cast<unsigned>(d.y), static_cast<unsigned>(d.z)};
}

/// Whether the code that the driver loaded for this kernel was built for Hopper or later.
template <class... Params>
bool may_form_clusters(const char* call, void (*kernel)(Params...)) {
  return attributes_of(call, reinterpret_cast<const void*>(kernel)).ptxVersion >= 90;
}

/// Unlike `<<< >>>`, the call below returns its own status, so a caller's stale error isn't taken
/// for ours.
template <class... Params>
void start_kernel(const context& ctx, const launch_options& options, const config& shape,
                  void (*kernel)(Params...), const std::type_identity_t<Params>&... args) {
  const auto* entry = reinterpret_cast<const void*>(kernel);
  const cudaFuncAttributes compiled = shape.shared_bytes > 0 || options.dependent_launch
                                          ? attributes_of(ctx.call, entry)
                                          : cudaFuncAttributes{};
  allow_shared(ctx.call, entry, compiled, shape.shared_bytes);
  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t launch{to_dim3(shape.grid), to_dim3(shape.block), shape.shared_bytes,
                            ctx.stream,          attributes,           0};
  if (options.cluster_size > 1) {
    attributes[launch.numAttrs].id = cudaLaunchAttributeClusterDimension;
    attributes[launch.numAttrs++].val.clusterDim = {static_cast<unsigned>(options.cluster_size), 1,
                                                    1};
  }
  // Code for an older GPU can't wait.
  if (options.dependent_launch && compiled.ptxVersion >= 90 && may_start_early(ctx)) {
    attributes[launch.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[launch.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
  }
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&args))..., nullptr};
  check(cudaLaunchKernelExC(&launch, entry, addresses), ctx.call);
}

}  // namespace detail
}  // namespace cb
