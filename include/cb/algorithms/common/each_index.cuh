// A plain loop on the device, for an algorithm's small steps. It is quick to compile, where the
// copy engine would bring several kernels.
#pragma once

#include <cb/core/runtime/launch.cuh>
#include <cb/cpu/threads.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class F>
static __global__ void call_for_each_index(index_t count, F f) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (const index_t i : grid_stride(count)) f(i);
}

/// Enqueues `f(i)` for each i below `count`, which isn't 0. `name` is for `cb::explain`.
template <class F>
void each_index(const context& ctx, const char* name, index_t count, const F& f) {
  if constexpr (on_gpu) {
    constexpr int threads = 256;
    detail::enqueue(ctx, {.name = name, .dependent_launch = true},
                    {blocks_to_fill(count, threads), threads}, call_for_each_index, count, f);
  } else {
    detail::parallel_for(count, f);
  }
}

}  // namespace detail
}  // namespace cb
