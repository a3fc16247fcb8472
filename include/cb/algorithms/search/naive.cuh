// A thread for each needle. Every step of its search waits for a load from global memory.
#pragma once

#include <cb/algorithms/search/algorithm.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Search>
static __global__ void __launch_bounds__(max_block_threads) search_naive(Search search) {
  for (const index_t i : grid_stride(search.needles.size()))
    search.store(i, search.bound_of(search.needles[i]));
}

}  // namespace detail

template <>
struct rung<algorithm::search, tag::naive> {
  template <class Search>
  static void run(const context& ctx, const Search& search) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"search_naive"},
                    {blocks_to_fill(search.needles.size(), threads), threads}, search_naive,
                    search);
  }
};

}  // namespace cb
