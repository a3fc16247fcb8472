// A launch for each step of the bitonic network, and a thread for each pair. That is about
// (log n)^2 / 2 passes over memory, where a merge sort makes log n.
#pragma once

#include <cb/algorithms/common/sorting/bitonic_step.cuh>
#include <cb/algorithms/sort/entries.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Entry, class Order>
static __global__ void __launch_bounds__(max_block_threads)
    sort_bitonic(Entry* entries, index_t count, index_t pairs, bitonic_step step, Order order) {
  for (const index_t pair : grid_stride(pairs)) step.order_pair(entries, count, pair, order);
}

}  // namespace detail

template <>
struct rung<algorithm::sort, tag::bitonic> {
  template <class Lines, class Order>
  static void run(const context& ctx, const Lines& lines, const Order& order) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::sort_as_entries(ctx, lines, [&](auto* entries, auto* /*spare*/, index_t count) {
      const index_t pairs = power_of_two_above(count) / 2;
      for (bitonic_step step; step.is_needed_for(count); step.advance())
        detail::enqueue(ctx, {"sort_bitonic"}, {blocks_to_fill(pairs, threads), threads},
                        sort_bitonic, entries, count, pairs, step, entry_order<Order>{order});
      return entries;
    });
  }
};

}  // namespace cb
