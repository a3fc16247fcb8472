// Each step folds the upper half of the tile onto the lower. The working threads stay together, so
// whole warps drop out, and their accesses fall in different banks. The price: elements meet out of
// order.
#pragma once

#include <cb/algorithms/reduce/two_passes.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Pass>
static __global__ void CB_MAX_REGISTERS(64) reduce_shared_tree(Pass p) {
  using state = typename Pass::state;
  auto* const tree = dynamic_shared<state>();
  const int t = thread_x();
  running<state> block;

  for (const index_t tile : p.tiles()) {
    int count = p.elements_in(tile);
    if (t < count) tree[t] = p.lift(tile + t);
    __syncthreads();
    while (count > 1) {
      const int half = ceil_div(count, 2);
      if (t + half < count) tree[t] = p.reducer.combine(tree[t], tree[t + half]);
      __syncthreads();
      count = half;
    }
    if (t == 0) block.add(p.reducer, tree[0]);
  }
  if (t == 0) p.deliver(block.total());
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::shared_tree> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::shared_tree::name);
    const int threads = ctx.threads_or(threads_for_tree<state_t<Reducer, X>>);
    detail::reduce_in_two_passes(ctx, x, reducer, out, threads, [&](index_t blocks, const auto& p) {
      detail::enqueue(ctx, {"reduce_shared_tree"},
                      {blocks, threads, threads * sizeof(state_t<Reducer, X>)}, reduce_shared_tree,
                      p);
    });
  }
};

}  // namespace cb
