// Starting a kernel on the GPU.
#pragma once

#include <cb/core/runtime/cuda/device.cuh>
#include <cb/core/runtime/cuda/stream.cuh>

#include <tuple>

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

/// A kernel can't throw, so this stops it. Only the emulator says why.
__device__ inline void require_in_kernel(bool holds, const char* /*complaint*/, call_site /*at*/) {
  if (!holds) __trap();
}

template <class T>
__device__ T read_partly_unused(const T* at) {
  return *at;
}

inline dim3 to_dim3(dims d) {
  return {static_cast<unsigned>(d.x), static_cast<unsigned>(d.y), static_cast<unsigned>(d.z)};
}

struct cluster_sizes {
  std::mutex guard;
  std::map<std::tuple<const void*, int, std::size_t>, int> of_kernel;  // and threads, and bytes

  explicit cluster_sizes(int /*device*/) {}
};

inline int ask_largest_cluster(const char* call, const void* kernel, int threads,
                               std::size_t shared_bytes) {
  const relaxed_capture relaxed;
  const cudaFuncAttributes compiled = attributes_of(call, kernel);
  int supported = 0, blocks = 1;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrClusterLaunch, current_device(call)), call);
  // Code for an older GPU has no cluster instructions, whichever GPU runs it.
  if (supported == 0 || compiled.ptxVersion < 90 || compiled.maxThreadsPerBlock < threads) return 1;
  allow_shared(call, kernel, compiled, shared_bytes);
  const cudaLaunchConfig_t launch{dim3(1), to_dim3(threads), shared_bytes, nullptr, nullptr, 0};
  check(cudaOccupancyMaxPotentialClusterSize(&blocks, kernel, &launch), call);
  return greater(blocks, 1);
}

/// The most blocks of this kernel that the device lets form a cluster. Part of a GPU, as under MIG,
/// may allow fewer than the whole.
template <class... Params>
int largest_cluster(const char* call, void (*kernel)(Params...), int threads,
                    std::size_t shared_bytes) {
  const auto* entry = reinterpret_cast<const void*>(kernel);
  auto& known = for_this_device<cluster_sizes>(call);
  const std::scoped_lock lock(known.guard);
  int& blocks = known.of_kernel[{entry, threads, shared_bytes}];
  if (blocks == 0) blocks = ask_largest_cluster(call, entry, threads, shared_bytes);
  return blocks;
}

/// cb asks one file's code which kernels the program has, and may then launch another file's.
inline void require_built(const char* call, const char* name, const void* kernel) {
  require<unsupported_error>(
      attributes_of(call, kernel).maxThreadsPerBlock > bound_if(false, 0), call, name,
      " is missing from this call's code, since the files of this program were compiled with "
      "different -gencode or -arch flags: give them all the same");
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
  if (shape.cluster_size > 1) {
    attributes[launch.numAttrs].id = cudaLaunchAttributeClusterDimension;
    attributes[launch.numAttrs++].val.clusterDim = {static_cast<unsigned>(shape.cluster_size), 1,
                                                    1};
  }
  // Code for an older GPU can't wait.
  if (options.dependent_launch && compiled.ptxVersion >= 90) {
    attributes[launch.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[launch.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
  }
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&args))..., nullptr};
  const cudaError_t status = cudaLaunchKernelExC(&launch, entry, addresses);
  if (status != cudaSuccess) {
    forget_last_error();
    if (options.is_optional) require_built(ctx.call, options.name, entry);
  }
  check(status, ctx.call);
}

}  // namespace detail
}  // namespace cb
