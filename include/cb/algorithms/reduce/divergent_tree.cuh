// The tree as one would draw it: neighbours pair up, then neighbouring pairs, and so on, in shared
// memory. It keeps order. But the working threads lie ever farther apart, so every warp runs every
// step for the sake of a few lanes.
#pragma once

#include <cb/algorithms/reduce/two_passes.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Pass>
static __global__ void CB_MAX_REGISTERS(64) reduce_divergent_tree(Pass p) {
  using state = typename Pass::state;
  auto* const tree = dynamic_shared<state>();
  const int t = thread_x();
  running<state> block;

  for (const index_t tile : p.tiles()) {
    const int count = p.elements_in(tile);
    if (t < count) tree[t] = p.lift(tile + t);
    __syncthreads();
    for (int gap = 1; gap < count; gap *= 2) {
      if (t % (2 * gap) == 0 && t + gap < count)
        tree[t] = p.reducer.combine(tree[t], tree[t + gap]);
      __syncthreads();
    }
    if (t == 0) block.add(p.reducer, tree[0]);
  }
  if (t == 0) p.deliver(block.total());
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::divergent_tree> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    const int threads = ctx.threads_or(threads_for_tree<state_t<Reducer, X>>);
    detail::reduce_in_two_passes(ctx, x, reducer, out, threads, [&](index_t blocks, const auto& p) {
      detail::enqueue(ctx, {"reduce_divergent_tree"},
                      {blocks, threads, threads * sizeof(state_t<Reducer, X>)},
                      reduce_divergent_tree, p);
    });
  }
};

}  // namespace cb
