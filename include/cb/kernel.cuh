// For writing kernels of your own, which then run on a GPU or on the emulator:
//
//   __global__ void scale(float* x, cb::index_t n) {
//     for (auto i : cb::grid_stride(n)) x[i] *= 2;
//   }
//   cb::launch(cb::config{blocks, 256}, scale, x, n);
#pragma once

#include <cb/runtime/hide_macros.cuh>

#include <cb/functor.cuh>
#include <cb/operand.cuh>
#include <cb/runtime/scratch.cuh>
#include <cb/simt/block.cuh>
#include <cb/simt/scan.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {

/// Enqueues `kernel(args...)` for the call that a rung serves.
template <class... Params, class... Args>
  requires std::invocable<void (*)(Params...), const Args&...>
void launch(const context& ctx, const config& shape, void (*kernel)(Params...),
            const Args&... args) {
  detail::enqueue<Params...>(ctx, {"your kernel"}, shape, kernel, args...);
}

/// Enqueues `kernel(args...)` on the stream of `cb::on(stream)`.
template <class... Params, class... Args>
  requires std::invocable<void (*)(Params...), const Args&...>
void launch(const strategy<tag::best>& via, const config& shape, void (*kernel)(Params...),
            const Args&... args) {
  detail::perform(via, "launch",
                  [&](const context& ctx) { cb::launch(ctx, shape, kernel, args...); });
}

/// Runs `kernel(args...)` and waits for it.
template <class... Params, class... Args>
  requires std::invocable<void (*)(Params...), const Args&...>
void launch(const config& shape, void (*kernel)(Params...), const Args&... args) {
  cb::launch(via::best, shape, kernel, args...);
}

}  // namespace cb

#include <cb/runtime/restore_macros.cuh>
