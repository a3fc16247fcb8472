// No tree: each thread combines what it has into one shared total, through `cuda::atomic_ref`. The
// updates queue up at that one address, in an order that differs from run to run.
#pragma once

#include <cb/algorithms/reduce/single_total.cuh>
#include <cb/tile/atomic.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class State, class Combine>
static __global__ void CB_MAX_REGISTERS(64) reduce_atomic(flat<X> x, Reducer reducer, State* total,
                                                          Combine combine_into) {
  running<State> mine;
  for (const index_t i : grid_stride(x.size() - 1)) mine.add_element(reducer, x[i + 1], i + 1);
  if (!mine.any()) return;

  if constexpr (has_atomic_add<combiner<Reducer>, State>) {
    if (!detail::may_meet_subnormals(mine.total())) {
      cuda::atomic_ref<State, cuda::thread_scope_device>(*total).fetch_add(
          mine.total(), cuda::std::memory_order_relaxed);
      return;
    }
  }
  combine_into(*total, mine.total());  // by compare-and-swap, or under a lock
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::atomic> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    using state = state_t<Reducer, X>;
    using combine = device_combiner<state, combiner<Reducer>>;
    require_reorderable<Reducer, X>(ctx, tag::atomic::name);
    const int threads = ctx.threads_or(256);
    // Threads that must retry take time in the square of their number.
    const index_t contenders =
        scales_atomically<combiner<Reducer>, state> ? x.size() : lesser(x.size(), 1024);

    const scratch<state> total(ctx, 1);
    const scratch<unsigned> locks(ctx, combine::lock_count);
    locks.clear(ctx);
    detail::enqueue(ctx, {"start_total"}, {1, 1}, start_total, flat(x), reducer, total.data());
    detail::enqueue(ctx, {"reduce_atomic"}, {blocks_to_fill(contenders, threads), threads},
                    reduce_atomic, flat(x), reducer, total.data(),
                    combine{{reducer}, locks.data()});
    detail::enqueue(ctx, {"finish_total"}, {1, 1}, finish_total, reducer, total.data(), out);
  }
};

}  // namespace cb
