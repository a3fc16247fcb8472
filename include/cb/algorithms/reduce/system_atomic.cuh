// The atomic reduction for unified memory. The total is the output itself, updated at system scope,
// so the host reads it with no copy. Such updates may cross the bus, so each block makes only one.
#pragma once

#include <cb/algorithms/reduce/single_total.cuh>
#include <cb/tile/atomic.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class State>
static __global__ void CB_MAX_REGISTERS(64) reduce_system_atomic(flat<X> x, Reducer reducer,
                                                                 State* total) {
  running<State> mine;
  for (const index_t i : grid_stride(x.size() - 1)) mine.add_element(reducer, x[i + 1], i + 1);
  const int count =
      static_cast<int>(lesser(x.size() - 1 - index_t{blockIdx.x} * blockDim.x, blockDim.x));
  const State of_block = detail::reduce_threads(mine.total(), detail::combiner_of(reducer), count);
  if (threadIdx.x == 0)
    detail::atomic_combine<cuda::thread_scope_system>(*total, of_block,
                                                      detail::combiner_of(reducer));
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::system_atomic> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    using state = state_t<Reducer, X>;
    require_reorderable<Reducer, X>(ctx, tag::system_atomic::name);
    ctx.supports(word_sized<state>, "via::system_atomic takes states of 4 or 8 bytes, not ",
                 sizeof(state));
    if constexpr (word_sized<state>) {
      state* in_output = nullptr;
      if constexpr (std::same_as<Out, tensor_view<state, 1>>) {
        // PCIe carries no atomics to pinned memory.
        if (kind_of(ctx.call, out.data()) == memory_kind::managed) in_output = out.data();
      }
      const scratch<state> apart(ctx, in_output == nullptr ? 1 : 0);
      state* const total = in_output != nullptr ? in_output : apart.data();

      const int threads = ctx.threads_or(max_block_threads / 2);
      const index_t blocks =
          lesser(ceil_div(x.size() - 1, threads), 2 * device_info().multiprocessors);
      detail::enqueue(ctx, {"start_total"}, {1, 1}, start_total, flat(x), reducer, total);
      detail::enqueue(ctx, {"reduce_system_atomic"}, {blocks, threads}, reduce_system_atomic,
                      flat(x), reducer, total);
      detail::enqueue(ctx, {"finish_total"}, {1, 1}, finish_total, reducer, total, out);
    }
  }
};

}  // namespace cb
