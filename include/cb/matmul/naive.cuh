// One thread for each element of c. A warp shares a row of a and reads neighbouring columns of b,
// so loads coalesce. But each multiplication still takes two of them, and they set the speed.
#pragma once

#include <cb/matmul/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Product>
static __global__ void __launch_bounds__(max_block_threads)
    matmul_naive(Product p, unravel<3> place) {
  for (const index_t element : grid_stride(p.out.c.size())) {
    const auto at = place(element);
    p.out.store(p.dot(at[0], at[1], at[2]), at[0], at[1], at[2]);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::naive> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {lesser(ceil_div(p.out.c.size(), threads), max_grid_x), threads},
                    matmul_naive, p, unravel(p.out.c.shape()));
  }
};

}  // namespace cb
