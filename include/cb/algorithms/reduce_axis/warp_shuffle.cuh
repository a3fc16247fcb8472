// `naive` gives a row to one thread, so a warp's loads lie a row apart. Here a whole warp takes the
// row: it reads 32 neighbours at a time, which coalesces, and reduces them by shuffles. Rows of
// hundreds suit it; shorter ones leave lanes idle.
#pragma once

#include <cb/algorithms/reduce_axis/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class Out>
static __global__ void __launch_bounds__(max_block_threads)
    reduce_axis_warp_shuffle(X x, Reducer reducer, Out out, unravel<X::rank> row_at) {
  for (const index_t r :
       stepping(thread_in_grid() / warp_size, out.size(), threads_in_grid() / warp_size)) {
    const row_of<X> row{x, row_at(r)};
    running<state_t<Reducer, X>> sum;
    for (const index_t first : stepping(0, row.size(), warp_size)) {
      const int count = static_cast<int>(lesser(row.size() - first, warp_size));
      const index_t i = first + lesser(lane(), count - 1);
      state_t<Reducer, X> value = reducer.lift(row[i], i);
      CB_UNROLL
      for (int distance = 1; distance < warp_size; distance *= 2) {
        const auto right = detail::by_words(value, [=](unsigned word) {
          return __shfl_down_sync(all_lanes, word, static_cast<unsigned>(distance));
        });
        if (lane() + distance < count) value = reducer.combine(value, right);
      }
      if (lane() == 0) sum.add(reducer, value);
    }
    if (lane() == 0) detail::store_result(out, row.at, reducer, sum.total());
  }
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_axis, tag::warp_shuffle> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    ctx.supports(threads % warp_size == 0,
                 "via::warp_shuffle needs whole warps along an axis, not ", threads, " threads");
    detail::enqueue(ctx, {"reduce_axis_warp_shuffle"},
                    {blocks_to_fill(out.size() * warp_size, threads), threads},
                    reduce_axis_warp_shuffle, x, reducer, out, unravel<X::rank>(out.shape()));
  }
};

}  // namespace cb
