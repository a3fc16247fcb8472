// One thread for each element of c. A warp shares a row of a and reads neighbouring columns of b,
// so loads coalesce. But each multiplication still takes two of them, and they set the speed.
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Row i of a times column j of b, over k from `first` to `last`.
template <class Product>
__device__ auto row_times_column(const Product& p, index_t batch, index_t i, index_t j,
                                 index_t first, index_t last) {
  typename Product::accumulator sum = p.math.zero();
  for (index_t k = first; k < last; ++k)
    sum = p.math.step(sum, p.math.prepare(p.a(batch, i, k)), p.math.prepare(p.b(batch, k, j)));
  return sum;
}

/// A float that has grown large loses the small terms added to it, so a long k goes in runs.
template <class Product>
__device__ auto sum_over_k(const Product& p, index_t batch, index_t i, index_t j) {
  if (p.k() <= longest_serial_sum)
    return p.math.settle(detail::row_times_column(p, batch, i, j, 0, p.k()));
  typename Product::accumulator total = p.math.zero();
  for (index_t first = 0; first < p.k(); first += longest_serial_sum)
    total = p.math.semiring.add(
        total,
        detail::row_times_column(p, batch, i, j, first, lesser(first + longest_serial_sum, p.k())));
  return p.math.settle(total);
}

template <class Product>
static __global__ void __launch_bounds__(max_block_threads)
    matmul_naive(Product p, unravel<3> place) {
  for (const index_t element : grid_stride(p.out.c.size())) {
    const auto at = place(element);  // batch, i, j
    p.out.store(detail::sum_over_k(p, at[0], at[1], at[2]), at[0], at[1], at[2]);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::naive> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"matmul_naive"},
                    {lesser(ceil_div(p.out.c.size(), threads), max_grid_x), threads}, matmul_naive,
                    p, unravel(p.out.c.shape()));
  }
};

}  // namespace cb
