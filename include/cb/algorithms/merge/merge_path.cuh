// Each thread finds where the merge path enters its few results, and makes them one by one,
// straight from global memory. Neighbouring threads are then several elements apart, so little
// coalesces.
#pragma once

#include <cb/algorithms/common/sorting/splits.cuh>
#include <cb/algorithms/merge/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Merge, class Out, class Order>
static __global__ void merge_by_threads(Merge merge, merge_splits splits, Out out, Order order) {
  for (const index_t p : grid_stride(merge.count()))
    merge.with_piece(p, [&](const merge_piece& piece, const auto& a, const auto& b) {
      detail::merge_serially(
          a, b, splits.sources<true>(p, piece), order,
          [&](index_t i, const auto& value) { detail::store_merged(out, i, value); });
    });
}

}  // namespace detail

template <>
struct rung<algorithm::merge, tag::merge_path> {
  template <class A, class B, class Out, class Order>
  static void run(const context& ctx, const A& a, const B& b, const Out& out, const Order& order) {
    using namespace detail;
    constexpr int threads = 256, each = 8;
    const merge_in_pieces<A, B> merge{a, b, each};
    const split_memory splits(ctx, merge.count());
    detail::enqueue(ctx, {"merge_by_threads"}, {blocks_to_fill(merge.count(), threads), threads},
                    merge_by_threads, merge, splits.find<true>(ctx, merge, order), out, order);
  }
};

}  // namespace cb
