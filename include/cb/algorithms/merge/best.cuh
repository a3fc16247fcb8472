// `best` follows the merge path twice: once to give each block its stretches of a and b, and again,
// in shared memory, to give each thread its own. With no GPU, host threads take the stretches.
#pragma once

#include <cb/algorithms/common/sorting/host_merge.cuh>
#include <cb/algorithms/common/sorting/shared_runs.cuh>
#include <cb/algorithms/common/sorting/splits.cuh>
#include <cb/algorithms/merge/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int merge_threads = 256;

template <class A, class B, class Out, class Order>
static __global__ void __launch_bounds__(merge_threads)
    merge_tiles(merge_in_pieces<A, B> merge, merge_splits splits, Out out, Order order) {
  using tile_type = shared_runs<value_t<A>, ignored>;
  const tile_type tile(merge.size);
  wait_for_previous_kernel();
  let_next_kernel_start();
  merge.with_piece(block_x(), [&](const merge_piece& piece, const A& a, const B& b) {
    const piece_sources own = splits.sources<true>(block_x(), piece);
    const int count = own.a_count + own.b_count;
    detail::start_loading_striped(tile.values, detail::starting_at(a, {own.a_first}), own.a_count);
    detail::start_loading_striped(tile.values + own.a_count, detail::starting_at(b, {own.b_first}),
                                  own.b_count);
    wait_for_words();
    __syncthreads();
    tile.merge(0, own.a_count, count, thread_x() * tile_type::items, order);
    __syncthreads();
    const Out to = detail::starting_at(out, {piece.first});
    detail::for_each_place(count, in_line_order{}, [&](const auto& place) {
      detail::store_merged(to, place.slot, tile.values[place.slot]);
    });
  });
}

}  // namespace detail

template <>
struct rung<algorithm::merge, detail::best_on_gpu> {
  template <class A, class B, class Out, class Order>
  static void run(const context& ctx, const A& a, const B& b, const Out& out, const Order& order) {
    using namespace detail;
    using tile = shared_runs<value_t<A>, ignored>;
    const int threads = lesser(tile::most_threads(), merge_threads);
    const merge_in_pieces<A, B> merge{a, b, threads * tile::items};
    const split_memory splits(ctx, merge.count());
    detail::enqueue(ctx, {.name = "merge_tiles", .tile = {merge.size}, .dependent_launch = true},
                    {merge.count(), threads, tile::bytes_for(merge.size)}, merge_tiles, merge,
                    splits.find<true>(ctx, merge, order), out, order);
  }
};

template <>
struct rung<algorithm::merge, detail::best_on_cpu> {
  template <class A, class B, class Out, class Order>
  static void run(const context& /*ctx*/, const A& a, const B& b, const Out& out,
                  const Order& order) {
    constexpr index_t share = 1 << 16;
    detail::merge_on_host(
        a, a.size(), b, b.size(), share, order,
        [&](index_t i, const auto& value) { detail::store_merged(out, i, value); });
  }
};

}  // namespace cb
