// Each block takes an equal piece of the merge path (see `path.cuh`), and scans it as a segmented
// tile. A segment that began in an earlier tile gets the rest of its total by look-back.
#pragma once

#include <cb/algorithms/segments/path_piece.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Each search is a long chain of loads, so all are made at once, ahead of the main kernel.
template <class Offsets>
static __global__ void cut_merge_path(Offsets offsets, index_t* cuts, index_t count, int length) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t cut = thread_in_grid();
  if (cut < count) {
    cuts[cut] = detail::offsets_within(offsets, (cut + 1) * length);
    offsets.check(lesser(cuts[cut], offsets.segments()));
  } else if (blockIdx.x + 1 == gridDim.x) {  // the last block has no search to make
    offsets.check(threadIdx.x == 0 ? 0 : offsets.segments());
  }
}

template <class Tile, class X, class Offsets, class Reducer, class Results>
static __global__ void __launch_bounds__(Tile::threads, Tile::blocks_per_multiprocessor)
    reduce_segments_merge_path(X x, Offsets offsets, Reducer reducer, Results results,
                               const index_t* cuts, totals_tree<carry<typename Tile::state>> tree) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t number = tree.take_ticket();
  path_piece<Tile, Offsets> piece(offsets, cuts, number);
  const Tile tile = piece.template load<reading::for_last_time>(x, reducer);
  const auto carries = tile.scan_carries();
  tree.publish_block(number, {carries.all.open, static_cast<unsigned>(piece.ends)},
                     tile.combiner());
  if (piece.ends == 0) return;
  tile.keep_totals(carries.before.open);
  __syncthreads();

  const auto* const slots = detail::opaque_shared(&Tile::at(0));
  const auto store = [&](index_t segment, unsigned last, running<typename Tile::state> total = {}) {
    if (last < static_cast<unsigned>(piece.count))
      total.add(reducer, slots[Tile::padded(last)].after);
    results.store(segment, total);
  };
  // Only the first segment can have begun earlier. If it is short, it waits for just one tile.
  if (thread_x() >= Tile::threads - warp_size && piece.first_end > 0) {
    carry<typename Tile::state> before;
    if (const index_t start = piece.start(); start < piece.first) {
      const bool is_short = start + piece.first_end >= (number - 1) * Tile::length;
      before = is_short ? tree.total_of(number - 1) : tree.total_before(number, tile.combiner());
    }
    if (lane() == 0) store(piece.first_end - 1, piece.head() - 1, before.open);
  }
  piece.for_each_whole_segment(store);
  piece.check_offsets();
}

template <class Tile, class X, class Offsets, class Reducer, class Results>
static __global__ void __launch_bounds__(Tile::threads, Tile::blocks_per_multiprocessor)
    scan_segments_merge_path(X x, Offsets offsets, Reducer reducer, Results results,
                             const index_t* cuts, totals_tree<carry<typename Tile::state>> tree) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t number = tree.take_ticket();
  path_piece<Tile, Offsets> piece(offsets, cuts, number);
  const Tile tile = piece.template load<reading::ordinary>(x, reducer);
  const auto carries = tile.scan_carries();
  tree.publish_block(number, {carries.all.open, static_cast<unsigned>(piece.ends)},
                     tile.combiner());
  piece.check_offsets();
  auto before = tree.look_back_by_block(number, tile.combiner()).total();
  if (!piece.continues()) before.open.clear();

  auto total = tile.combiner()(before, carries.before).open;
  tile.walk(total, [&](auto& slot, const value_t<X>& value, index_t i, bool /*is_end*/) {
    slot.replace(results.advance(total, value, i));
  });
  __syncwarp();
  // What lies outside all segments is left alone.
  const auto place_of = [&](index_t i) {
    const int of_warp = Tile::first_striped() - lane();
    return static_cast<int>(clamped(lesser<index_t>(i - piece.first, piece.count), of_warp,
                                    of_warp + warp_size * Tile::items));
  };
  const int first = place_of(offsets[0]), last = place_of(offsets[offsets.segments()]);
  const auto* const slots = detail::opaque_shared(&Tile::at(0));
  detail::store_by_warp(results.out, piece.first + first, greater(last - first, 0),
                        [&](int i) { return slots[Tile::padded(first + i)].after; });
}

template <class Tile, class Kernel, class X, class Offsets, class Reducer, class Results>
void follow_merge_path(const context& ctx, const char* name, Kernel kernel, const X& x,
                       const Offsets& offsets, const Reducer& reducer, const Results& results) {
  constexpr int searchers = 128;
  const auto tiles = ceil_div<index_t>(detail::path_length(offsets), Tile::length);
  const scratch<index_t> cuts(ctx, tiles - 1);
  detail::with_totals_tree<carry<typename Tile::state>>(ctx, {tiles}, [&](const auto& tree) {
    detail::enqueue(ctx, {.name = "cut_merge_path", .dependent_launch = true},
                    {tiles > 1 ? ceil_div<index_t>(tiles - 1, searchers) + 1 : 0, searchers},
                    cut_merge_path, offsets, cuts.data(), tiles - 1, Tile::length);
    detail::enqueue(ctx, {.name = name, .tile = {Tile::length}, .dependent_launch = true},
                    {tiles, Tile::threads}, kernel, x, offsets, reducer, results,
                    static_cast<const index_t*>(cuts.data()), tree);
  });
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_segments, tag::merge_path> {
  static constexpr bool checks_offsets = true;

  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    using tile = segmented_tile<X, Reducer, state_t<Reducer, X>>;
    detail::follow_merge_path<tile>(ctx, "reduce_segments_merge_path",
                                    reduce_segments_merge_path<tile, X, Offsets, Reducer, Results>,
                                    x, offsets, reducer, results);
  }
};

template <>
struct rung<algorithm::scan_segments, tag::merge_path> {
  static constexpr bool checks_offsets = true;

  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    using tile = segmented_tile<X, Reducer, typename Results::stored>;
    detail::follow_merge_path<tile>(ctx, "scan_segments_merge_path",
                                    scan_segments_merge_path<tile, X, Offsets, Reducer, Results>, x,
                                    offsets, reducer, results);
  }
};

}  // namespace cb
