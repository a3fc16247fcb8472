// One thread for each element. A warp reads 32 neighbours in one transaction, but writes them to 32
// different rows, in 32 transactions that each carry one useful element.
#pragma once

#include <cb/algorithms/transpose/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class In, class Out>
static __global__ void __launch_bounds__(max_block_threads)
    transpose_naive(In in, Out out, dims first_block) {
  const index_t batch = first_block.z + blockIdx.z;
  const index_t i = (first_block.y + blockIdx.y) * blockDim.y + threadIdx.y;
  const index_t j = (first_block.x + blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < in.extent(1) && j < in.extent(2)) out.store(coords<3>{batch, j, i}, in(batch, i, j));
}

}  // namespace detail

template <>
struct rung<algorithm::transpose, tag::naive> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    using namespace detail;
    const int threads = ctx.threads_or(256), across = lesser(threads, warp_size);
    const dims block{across, threads / across};
    const dims blocks{ceil_div(in.extent(2), block.x), ceil_div(in.extent(1), block.y),
                      in.extent(0)};
    detail::for_each_launch(blocks, [&](dims grid, dims first) {
      detail::enqueue(ctx, {"transpose_naive"}, {grid, block}, transpose_naive, in, out, first);
    });
  }
};

}  // namespace cb
