// A chosen element's place in the output is the number chosen before it: a scan of the flags. Here
// one block walks the whole array, so it always knows how many it has kept.
#pragma once

#include <cb/algorithms/filter/algorithm.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Kept>
static __global__ void __launch_bounds__(max_block_threads) copy_if_naive(flat<X> x, Kept kept) {
  index_t count = 0;
  for (index_t first = 0; first < x.size(); first += blockDim.x) {
    const index_t i = first + thread_x();
    const auto mine = x[lesser(i, x.size() - 1)];
    const int flag = i < x.size() && mine.is_chosen ? 1 : 0;
    const int up_to_mine = cb::block_scan(flag, plus{});
    if (flag == 1) kept.store(count + up_to_mine - 1, mine.value);
    count += __syncthreads_count(flag);
  }
  if (thread_x() == 0) kept.store_count(count);
}

}  // namespace detail

template <>
struct rung<algorithm::copy_if, tag::naive> {
  template <class X, class Kept>
  static void run(const context& ctx, const X& x, const Kept& kept) {
    detail::enqueue(ctx, {"copy_if_naive"}, {1, ctx.threads_or(256)}, detail::copy_if_naive,
                    detail::flat(x), kept);
  }
};

}  // namespace cb
