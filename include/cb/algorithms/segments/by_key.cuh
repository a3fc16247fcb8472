// Runs of equal keys are segments whose ends must be found, and counted. A tile looks back for both
// how many runs came before it, and what the last of them comes to so far. Meanwhile its keys and
// totals wait in shared memory, packed together, as in a filter.
#pragma once

#include <cb/algorithms/segments/tile.cuh>
#include <cb/tile/lookback_counts.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct found_ends {
  unsigned own = 0;  // a bit for each of this thread's elements
  int in_lanes_before = 0, in_warp = 0;
};

/// For a whole warp. Compares each key with the next, and packs those that start a new run into
/// `packed`. x ends `left` elements after this lane's first, which is `first`.
template <int Items, class Keys, class LoadValues>
__device__ found_ends find_ends(const Keys& keys, index_t first, int left, value_t<Keys>* packed,
                                const LoadValues& load_values) {
  using key = value_t<Keys>;
  const index_t last = keys.size() - 1;
  const key first_of_warp = keys(lesser(first - lane(), last));
  auto next = detail::make_pack<key, Items>([&](int /*k*/) { return first_of_warp; });
  detail::load_line<Items, Items>(keys, {first + 1}, warp_size, ceil_div(left - 1, warp_size),
                                  [&](int k, const key& value) { next.set(k, value); });
  load_values();  // while the keys are on their way

  // A bit for each row. x's last element has no next key, and ends a run.
  const auto rows_before = [](int end) {
    return (1U << clamped(ceil_div(end, warp_size), 0, Items)) - 1;
  };
  const unsigned is_inside = rows_before(left - 1), is_last = rows_before(left) & ~is_inside;
  found_ends found;
  CB_UNROLL
  for (int k = 0; k < Items; ++k) {
    // An element's own key is the next of the lane before, or for lane 0 of the row before.
    const key& above = k > 0 ? next[greater(k - 1, 0)] : first_of_warp;
    const key own =
        detail::shuffle_from(lane() == warp_size - 1 ? above : next[k], lane() + warp_size - 1);
    const bool is_end =
        (is_inside >> k & 1) != 0 ? !detail::same_key(own, next[k]) : (is_last >> k & 1) != 0;
    const unsigned row = __ballot_sync(all_lanes, is_end ? 1 : 0);
    const int place = found.in_warp + votes_before(row);
    if (is_end) ::new (static_cast<void*>(packed + place)) key(next[k]);
    if (k == lane() * Items / warp_size) found = {row, found.in_warp, found.in_warp};
    found.in_warp += __popc(row);
  }
  const int shift = lane() * Items % warp_size;
  found.in_lanes_before += __popc(found.own & ((1U << shift) - 1));
  found.own = found.own >> shift & first_lanes(Items);
  return found;
}

template <class State>
struct run_trees {
  counts_tree runs;
  totals_tree<carry<State>> carries;
  totals_tree<index_t> starts;  // of the last run, if the reducer may use indices
};

template <class Tile, class Keys, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(Tile::threads, Tile::blocks_per_multiprocessor)
    reduce_by_key_lookback(Keys keys, X x, Reducer reducer, Results results,
                           run_trees<typename Tile::state> trees) {
  constexpr int warps = Tile::threads / warp_size;
  __shared__ int ends_in_warp[warps];
  wait_for_previous_kernel();
  let_next_kernel_start();

  const index_t number = trees.runs.take_ticket(), first = number * Tile::length;
  const auto left = static_cast<int>(lesser<index_t>(x.size() - first, Tile::length + 1));
  const int warp = thread_x() / warp_size;
  if (number == 0 && thread_x() == 0) results.store_key(0, keys(0));
  Tile tile(reducer, first, lesser(left, Tile::length));
  auto* const next_keys =
      detail::opaque_shared(dynamic_shared<value_t<Keys>>() + warp * warp_size * Tile::items);
  const found_ends found = detail::find_ends<Tile::items>(
      keys, first + Tile::first_striped(), left - Tile::first_striped(), next_keys,
      [&] { tile.template load<reading::ordinary>(x); });
  if (lane() == 0) ends_in_warp[warp] = found.in_warp;
  __syncthreads();
  const auto [in_warps_before, in_tile] = detail::sum_warps<warps>(ends_in_warp);
  trees.runs.publish(number, in_tile);

  tile.mark_ends(found.own, [&](index_t last_start) {
    trees.starts.publish_block(number, last_start, maximum{});
    return trees.starts.look_back_by_block(number, maximum{}).total();
  });

  const auto carries = tile.scan_carries();

  trees.carries.publish_block(number, carries.all, tile.combiner());
  if (in_tile == 0) return;
  if (found.in_warp > 0) tile.pack_totals(carries.before.open, found.in_lanes_before);

  // The tile's first run may have begun earlier, most likely in the tile just before.
  auto* const totals = Tile::packed();
  if (number > 0 && in_warps_before == 0 && found.in_warp > 0) {
    auto before = trees.carries.total_of(number - 1);
    if (before.ends == 0) before = trees.carries.total_before(number, tile.combiner());
    if (lane() == 0 && before.open.any())
      totals->replace(reducer.combine(before.open.total(), totals->after));
    __syncwarp();
  }
  const index_t run = trees.runs.count_before(number) + in_warps_before;
  const bool ends_x = left <= Tile::length && (left - 1) / (warp_size * Tile::items) == warp;
  detail::store_by_warp(results.out(), run, found.in_warp,
                        [&](int i) { return results.finish(totals[i].after); });
  detail::store_by_warp(results.keys_out, run + 1, found.in_warp - (ends_x ? 1 : 0),
                        [&](int i) { return results.converted(next_keys[i]); });

  if (ends_x && lane() == 0) *results.runs = run + found.in_warp;
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_by_key, tag::lookback> {
  template <class Keys, class X, class Reducer, class Results>
  static void run(const context& ctx, const Keys& keys, const X& x, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    using state = state_t<Reducer, X>;
    // A thread's keys stay in its registers.
    using tile =
        segmented_tile<X, Reducer, state, lesser(16, items_within(64, sizeof(value_t<Keys>)))>;
    const auto tiles = ceil_div<index_t>(x.size(), tile::length);
    const tree_shape of_carries{tiles}, of_starts{ignores_index<Reducer> ? 1 : tiles};
    cleared_words memory(ctx, counts_tree::size(tiles) +
                                  totals_tree<carry<state>>::size(of_carries) +
                                  totals_tree<index_t>::size(of_starts));
    detail::enqueue(
        ctx, {.name = "reduce_by_key_lookback", .tile = {tile::length}, .dependent_launch = true},
        {tiles, tile::threads, tile::length * sizeof(value_t<Keys>)},
        reduce_by_key_lookback<tile, Keys, X, Reducer, Results>, keys, x, reducer, results,
        run_trees<state>{{memory, tiles}, {memory, of_carries}, {memory, of_starts}});
  }
};

}  // namespace cb
