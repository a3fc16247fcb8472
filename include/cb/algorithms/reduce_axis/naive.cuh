// One thread for each result, walking the axis alone. For the columns of a wide matrix that
// coalesces. For rows it doesn't, and a few long rows leave the device idle.
#pragma once

#include <cb/algorithms/reduce_axis/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class Out>
static __global__ void __launch_bounds__(max_block_threads)
    reduce_axis_naive(X x, Reducer reducer, Out out, unravel<X::rank> row_at) {
  for (const index_t r : grid_stride(out.size())) {
    const row_of<X> row{x, row_at(r)};
    running<state_t<Reducer, X>> sum;
    for (index_t i = 0; i < row.size(); ++i) sum.add_element(reducer, row[i], i);
    detail::store_result(out, row.at, reducer, sum.total());
  }
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_axis, tag::naive> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"reduce_axis_naive"}, {blocks_to_fill(out.size(), threads), threads},
                    reduce_axis_naive, x, reducer, out, unravel<X::rank>(out.shape()));
  }
};

}  // namespace cb
