// The lanes of a warp can read each other's registers, so five levels of the tree need no shared
// memory and no barrier. Only one value for each warp goes through memory: see `simt/block.cuh`.
#pragma once

#include <cb/reduce/two_passes.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Pass>
static __global__ void CB_MAX_REGISTERS(64) reduce_warp_shuffle(Pass p) {
  const int t = thread_x();
  running<typename Pass::state> block;

  for (const index_t tile : p.tiles()) {
    const int count = p.elements_in(tile);
    // Threads beyond `count` hold a copy, which is never combined.
    const auto mine = p.lift(tile + lesser(t, count - 1));
    const auto total = detail::reduce_threads(mine, detail::combiner_of(p.reducer), count);
    if (t == 0) block.add(p.reducer, total);
  }
  if (t == 0) p.deliver(block.total());
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::warp_shuffle> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::reduce_in_two_passes(ctx, x, reducer, out, threads, [&](index_t blocks, const auto& p) {
      detail::enqueue(ctx, {"reduce_warp_shuffle"}, {blocks, threads}, reduce_warp_shuffle, p);
    });
  }
};

}  // namespace cb
