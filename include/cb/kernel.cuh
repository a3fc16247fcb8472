// For writing kernels of your own, which then run on a GPU or on the emulator.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/core/runtime/scratch.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/block.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {

/// The largest `config::cluster_size` that a kernel may have here, which is at most 8. It is 1
/// unless both the GPU and the build are for sm_90 or later. On the emulator it is 1 only in a
/// trace, or in a stripped program.
///
/// ```cpp
/// const int blocks = cb::largest_cluster(fill_with_sum, 64);
/// cb::launch({.grid = blocks, .block = 64, .cluster_size = blocks}, fill_with_sum, cb::view(z));
/// ```
template <class... Params>
int largest_cluster(void (*kernel)(Params...), int threads, std::size_t shared_bytes = 0) {
  return detail::lesser(detail::largest_cluster("launch", kernel, threads, shared_bytes),
                        detail::most_blocks_in_cluster);
}

/// Enqueues `kernel(args...)` for the call that a rung serves.
template <class... Params, class... Args>
void launch(const context& ctx, const config& shape, void (*kernel)(Params...),
            const Args&... args) {
  if (shape.cluster_size > 1 && detail::check_launch(ctx.call, shape)) {
    const int most =
        cb::largest_cluster(kernel, static_cast<int>(shape.block.count()), shape.shared_bytes);
    ctx.supports(shape.cluster_size <= most, "a cluster of ", shape.cluster_size,
                 " blocks is more than the ", most, " that cb::largest_cluster allows here");
  }
  if constexpr (detail::check_kernel_arguments<decltype(kernel), Args...>())
    detail::enqueue<Params...>(ctx, {"your kernel"}, shape, kernel, args...);
}

namespace detail {

struct launch_call {
  static void run(const strategy_like auto& via, const config& shape, const auto& kernel,
                  const auto&... args) {
    detail::perform(via, "launch",
                    [&](const context& ctx) { cb::launch(ctx, shape, kernel, args...); });
  }
};

}  // namespace detail

/// Enqueues `kernel(args...)` on the stream of `cb::on(stream)`, or in a graph.
template <class... Params, class... Args>
void launch(const detail::names_only_a_stream auto& via, const config& shape,
            void (*kernel)(Params...), const Args&... args) {
  if constexpr (detail::check_kernel_arguments<decltype(kernel), Args...>())
    detail::front_door<detail::launch_call>{}(via, shape, kernel, static_cast<Params>(args)...);
}

/// Runs `kernel(args...)` and waits for it.
/// Each argument must convert to the kernel's parameter.
/// \throws argument_error if the grid or the block is outside CUDA's limits.
/// \throws unsupported_error if the device has too little shared memory, or no such clusters.
///
/// ```cpp
/// // `fill_with_sum` is the example of `block_reduce`.
/// cb::launch(cb::config{.grid = 1, .block = 64}, fill_with_sum, cb::view(z));
/// assert(z[0] == 64);
/// ```
template <class... Params, class... Args>
void launch(const config& shape, void (*kernel)(Params...), const Args&... args) {
  cb::launch(via::best, shape, kernel, args...);
}

/// A tensor among the arguments goes as a view, through which the kernel may write.
template <class Where, class... Params, class... Args>
  requires(detail::is_writable_tensor<Args> || ...)
void launch(const Where& where, const config& shape, void (*kernel)(Params...), Args&&... args) {
  cb::launch(where, shape, kernel, detail::view_if_tensor(args)...);
}

/// The same, and it waits.
template <class... Params, class... Args>
  requires(detail::is_writable_tensor<Args> || ...)
void launch(const config& shape, void (*kernel)(Params...), Args&&... args) {
  cb::launch(via::best, shape, kernel, args...);
}

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
