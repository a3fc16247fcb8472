// Runs of equal keys are segments whose ends must be found, and counted. A tile looks back for both
// how many runs came before it, and what the last of them comes to so far. Meanwhile its keys and
// totals wait in shared memory, packed together, as in a filter.
#pragma once

#include <cb/algorithms/segments/tile.cuh>
#include <cb/tile/compact.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class State>
struct run_trees {
  counts_tree runs;
  totals_tree<carry<State>> carries;
  totals_tree<index_t> starts;  // of the last run, if the reducer may use indices
};

/// The block marks the tile's elements whose next key differs, and returns a tile of the next keys.
/// The last of all elements has none, and ends a run too.
template <class Tile, class Keys, class X>
__device__ auto mark_ends(const Tile& segmented, const Keys& keys, const tile::line<X>& x) {
  const auto all = detail::row_at(keys, {});
  const auto following = all.part(x.first_index + 1, x.length);
  const auto own = tile::load<Tile::share * Tile::width, tile::caching::normal, Tile::width>(
      Tile::block(), all.part(x.first_index, following.length), x.part(0, following.length));
  const auto next = tile::load_like(own, following);
  __syncthreads();
  detail::for_each_vector(
      [&]<class Vector>(int place, const Vector& these, const Vector& after) {
        unsigned ends = 0;
        CB_UNROLL
        for (int e = 0; e < Vector::size; ++e)
          ends |= detail::same_key(these[e], after[e]) ? 0 : 1U << e;
        segmented.flags.mark(place, ends);
      },
      own, next);
  if (following.length < x.length && thread_x() == 0)
    segmented.flags.mark(static_cast<int>(following.length));
  return next;
}

/// Packs those of the next keys that start a run.
template <class Flags, class Fragment>
__device__ void pack_keys(const Flags& flags, const Fragment& next, value_t<Fragment>* packed) {
  detail::for_each_vector(
      [&]<class Vector>(int place, const Vector& keys) {
        const unsigned ends = flags.template of_vector<Vector::size>(place);
        if (ends == 0) return;
        value_t<Fragment>* to = packed + flags.before(place).ends();
        CB_UNROLL
        for (int e = 0; e < Vector::size; ++e)
          if ((ends >> e & 1) != 0) detail::construct(to++, keys[e]);
      },
      next);
}

/// The packed keys take the elements' place in shared memory, and the totals follow.
template <class Tile, class Key>
inline constexpr int bytes_before_totals =
    greater(Tile::template bytes_for<typename Tile::T>, Tile::template bytes_for<Key>);

template <class Tile, class Keys, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(Tile::threads, lesser(Tile::blocks_per_multiprocessor, 4))
    reduce_by_key_lookback(Keys keys, X x, Reducer reducer, Results results,
                           run_trees<typename Tile::state> trees) {
  using state = typename Tile::state;
  auto* const next_keys = detail::opaque_shared(dynamic_shared<value_t<Keys>>());
  auto* const totals = detail::opaque_shared(
      reinterpret_cast<state*>(dynamic_shared<char>() + bytes_before_totals<Tile, value_t<Keys>>));
  wait_for_previous_kernel();
  let_next_kernel_start();

  const index_t number = trees.runs.take_ticket(), first = number * Tile::length;
  trees.runs.prefetch(number);
  trees.carries.prefetch(number);
  const auto from = detail::row_at(x, {}).part(first, Tile::length);
  const Tile segmented(reducer, detail::split_line<Tile::width>(from));
  segmented.start_loading(from);
  const auto next = detail::mark_ends(segmented, keys, from);
  trees.runs.publish_count(number, segmented.flags.count().ends());
  segmented.elements.finish_loading(Tile::block());
  const auto tally = segmented.flags.before(Tile::length);
  const int runs = tally.ends();

  index_t first_index = 0;
  if constexpr (!ignores_index<Reducer>) {
    const auto start = trees.starts.link(number, runs > 0 ? first + tally.start() : 0, maximum{});
    first_index = first - (start.any() ? start.total() : 0);
  }
  const auto own = segmented.reduce_into(totals, first_index);
  const auto carries = segmented.scan_carries(own);
  trees.carries.publish_block(number, {carries.all.open, runs > 0 ? 1U : 0U}, segmented.combiner());
  if (number == 0 && thread_x() == 0) results.store_key(0, keys(0));
  if (runs == 0) return;
  segmented.complete(totals, own, carries.before.open);
  detail::pack_keys(segmented.flags, next, next_keys);
  // The counts were published so long ago that their parents are there.
  const index_t run = trees.runs.template count_before</*BypassedParents=*/0>(number);
  __syncthreads();

  const bool is_last = number + 1 == gridDim.x;
  if (is_last && thread_x() == 0) *results.runs = run + runs;
  detail::store_compacted(Tile::block(), results.keys_out, run + 1, next_keys,
                          runs - (is_last ? 1 : 0));
  detail::store_compacted(Tile::block(), results.out(), run + 1, totals + 1, runs - 1,
                          [&](const state& total) { return results.finish(total); });

  // The tile's first run may have begun earlier, most likely in the tile just before.
  if (thread_x() >= warp_size) return;
  carry<state> before;
  if (number > 0) before = trees.carries.total_of(number - 1);
  if (number > 0 && before.ends == 0)
    before = trees.carries.total_before(number, segmented.combiner());
  if (thread_x() != 0) return;
  before.open.add(reducer, totals[0]);
  results.store(run, before.open);
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_by_key, tag::lookback> {
  template <class Keys, class X, class Reducer, class Results>
  static void run(const context& ctx, const Keys& keys, const X& x, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    using state = state_t<Reducer, X>;
    using key = value_t<Keys>;
    constexpr int more_bytes =
        sizeof(state) + greater<int>(int{sizeof(key)} - int{sizeof(value_t<X>)}, 0);
    using segmented = segmented_tile<X, Reducer, more_bytes, Keys>;
    const auto tiles = ceil_div<index_t>(x.size(), segmented::length);
    const tree_shape of_all{tiles}, of_starts{ignores_index<Reducer> ? 1 : tiles};
    cleared_words memory(ctx, counts_tree::size(of_all) + totals_tree<carry<state>>::size(of_all) +
                                  totals_tree<index_t>::size(of_starts));
    constexpr std::size_t shared_bytes =
        bytes_before_totals<segmented, key> + segmented::template bytes_for<state>;
    detail::enqueue(
        ctx,
        {.name = "reduce_by_key_lookback", .tile = {segmented::length}, .dependent_launch = true},
        {tiles, segmented::threads, shared_bytes},
        reduce_by_key_lookback<segmented, Keys, X, Reducer, Results>, keys, x, reducer, results,
        run_trees<state>{{memory, of_all}, {memory, of_all}, {memory, of_starts}});
  }
};

}  // namespace cb
