// One thread for each element of c, which finds its row's group by a binary search.
#pragma once

#include <cb/algorithms/matmul_segments/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Product, class Offsets>
static __global__ void __launch_bounds__(max_block_threads)
    matmul_segments_naive(Product p, Offsets offsets, divisor<index_t> columns) {
  for (const index_t element : grid_stride(p.out.m() * p.out.n())) {
    const auto [i, j] = columns.split(element);
    const auto group = detail::partition_point<index_t>(
        0, offsets.segments(), [&, row = i](index_t g) { return offsets[g + 1] <= row; });
    if (group < offsets.segments() && offsets[group] <= i)
      p.out.store(p.dot(group, i, j), group, i, j);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::matmul_segments, tag::naive> {
  template <class Product, class Offsets>
  static void run(const context& ctx, const Product& p, const Offsets& offsets) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::check_offsets(ctx, offsets);
    detail::enqueue(ctx, {"matmul_segments_naive"},
                    {lesser(ceil_div(p.out.m() * p.out.n(), threads), max_grid_x), threads},
                    matmul_segments_naive, p, offsets, divisor<index_t>(p.out.n()));
  }
};

}  // namespace cb
