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

/// Enqueues `kernel(args...)` for the call that a rung serves.
template <class... Params, class... Args>
void launch(const context& ctx, const config& shape, void (*kernel)(Params...),
            const Args&... args) {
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
/// \throws unsupported_error if the device has too little shared memory.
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
