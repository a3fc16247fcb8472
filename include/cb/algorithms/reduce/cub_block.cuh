// Most of the work needs no tree at all: each thread first combines its elements of many tiles by
// itself, and the block climbs one tree at the end, here `cub::BlockReduce`.
#pragma once

#include <cb/algorithms/common/reduction/vendor.cuh>
#include <cb/algorithms/reduce/two_passes.cuh>

#if CB_CUDA
#include <cub/block/block_reduce.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

#if CB_CUDA
template <int Threads, class Pass>
static __global__ void __launch_bounds__(Threads) reduce_cub_block(Pass p) {
  using block_tree = cub::BlockReduce<running<typename Pass::state>, Threads>;
  __shared__ typename block_tree::TempStorage storage;
  const int t = thread_x();

  running<typename Pass::state> mine;
  for (const index_t tile : p.tiles())
    if (t < p.elements_in(tile)) mine.add(p.reducer, p.lift(tile + t));

  const auto block =
      block_tree(storage).Reduce(mine, running_combiner<decltype(p.reducer)>{p.reducer});
  if (t == 0) p.deliver(block.total());
}
#endif

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::cub_block> {
#if CB_CUDA
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::cub_block::name);
    constexpr int threads = 256;
    detail::reduce_in_two_passes(ctx, x, reducer, out, threads,
                                 [&]<class Pass>(index_t blocks, const Pass& p) {
                                   detail::enqueue(ctx, {"reduce_cub_block"}, {blocks, threads},
                                                   reduce_cub_block<threads, Pass>, p);
                                 });
  }
#endif
};

}  // namespace cb
