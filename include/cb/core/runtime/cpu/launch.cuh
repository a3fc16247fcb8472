// Starting a kernel on the emulator.
#pragma once

#include <cb/emulator/device.cuh>
#include <cb/emulator/emulator.cuh>

namespace cb {

/// In a kernel, the block's `config::shared_bytes` of shared memory.
///
/// ```cpp
/// __global__ void reverse_block(int* x) {
///   int* const staged = cb::dynamic_shared<int>();
///   staged[threadIdx.x] = x[threadIdx.x];
///   __syncthreads();
///   x[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
/// }
/// ```
template <class T>
T* dynamic_shared(detail::call_site at = {}) {
  const detail::unobserved quiet;
  return static_cast<T*>(detail::emulator::inside_kernel("dynamic_shared", at).dynamic_shared());
}

/// Picks the order in which the emulator runs blocks and threads from now on. Only the CPU back end
/// has it.
///
/// ```cpp
/// #if !CB_CUDA
/// cb::seed_emulator(7);
/// #endif
/// assert(cb::sum(cb::via::shared_tree, x) == n);
/// ```
inline void seed_emulator(std::uint64_t seed) {
  detail::emulator::outside_kernel("seed_emulator").reseed(seed);
}

namespace detail {

/// As on Hopper, where it can run clusters at all.
template <class... Params>
int largest_cluster(const char* call, void (*kernel)(Params...), int /*threads*/,
                    std::size_t /*shared_bytes*/) {
  return emulator::outside_kernel(call).runs_clusters(reinterpret_cast<const void*>(kernel))
             ? most_blocks_in_cluster
             : 1;
}

template <class... Params>
void start_kernel(const context& ctx, const launch_options& options, const config& shape,
                  void (*kernel)(Params...), std::type_identity_t<Params>... args) {
  const std::size_t limit = device_info().shared_bytes_per_block;
  ctx.supports(shape.shared_bytes <= limit, "the kernel needs ", shape.shared_bytes,
               " bytes of dynamic shared memory, but this device has ", limit);
  const auto bound = [=] { kernel(args...); };
  emulator::outside_kernel(ctx.call).run(
      {ctx.call,
       options.name,
       shape,
       reinterpret_cast<const void*>(kernel),
       [](const void* arguments) { (*static_cast<decltype(&bound)>(arguments))(); },
       {reinterpret_cast<const unsigned char*>(&bound), sizeof(bound)}});
}

}  // namespace detail
}  // namespace cb
