// Each block takes an equal piece of the merge path (see `path.cuh`), as in Merrill and Garland's
// sparse products, and scans it as a segmented tile. A segment that began in an earlier tile gets
// the rest of its total by look-back.
#pragma once

#include <cb/algorithms/segments/path_piece.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// All the searches are made at once, ahead of the main kernel. This also clears that one's
/// look-back.
template <int Weight, class Offsets>
static __global__ void cut_merge_path(Offsets offsets, path_cut* cuts, index_t count, int length,
                                      int lanes, words_to_clear tree) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  tree.clear();
  const tile::group g = tile::this_lanes(lanes);
  const path_cut cut = detail::find_cut<Weight>(g, offsets, lesser(g.index() + 1, count) * length);
  if (g.index() < count && g.rank() == 0) {
    cuts[g.index()] = cut;
    offsets.check(lesser(cut.offsets, offsets.segments()));
  }
  if (g.index() == 0 && g.rank() < 2) offsets.check(g.rank() * offsets.segments());
}

/// The steps that an offset takes. They must leave room for a `Total`, and cover the offset's work.
template <class T, class Total = int>
inline constexpr int offset_weight = ceil_div(greater(sizeof(Total), 4), sizeof(T));

/// The totals fill shared memory from its end, where the tile's offsets have left room.
template <class Tile>
inline constexpr int bytes_with_totals = round_up<int>(
    Tile::template bytes_for<typename Tile::T> + sizeof(typename Tile::state), cache_line_bytes);

template <class Tile, int Weight, class X, class Offsets, class Reducer, class Results>
static __global__ void __launch_bounds__(Tile::threads, Tile::blocks_per_multiprocessor)
    reduce_segments_merge_path(X x, Offsets offsets, Reducer reducer, Results results,
                               const path_cut* cuts,
                               totals_tree<carry<typename Tile::state>> tree) {
  using state = typename Tile::state;
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t number = tree.take_ticket();
  tree.prefetch(number);
  path_piece<Tile, Weight, Offsets> piece(offsets, cuts, number);
  const auto split = detail::split_line<Tile::width>(piece.of(x));
  const Tile segmented(reducer, split);
  segmented.template start_loading<tile::caching::streaming>(piece.of(x));
  if constexpr (sizeof(state) <= 32) {
    if (piece.ends == 0) {  // within a long segment, an ordinary reduction is quicker
      const shared_line<value_t<X>, Tile::width> inside(dynamic_shared<value_t<X>>(), split,
                                                        piece.first_index());
      inside.finish_loading(Tile::block());
      const auto total = Tile::block().reduce(inside.reduce(Tile::block(), reducer),
                                              running_combiner<Reducer>{reducer});
      return tree.publish_block(number, {total}, segmented.combiner());
    }
  }
  piece.mark_ends(segmented);

  state* const totals = detail::opaque_shared(
      reinterpret_cast<state*>(dynamic_shared<char>() + bytes_with_totals<Tile>) - piece.ends);
  const auto own = segmented.reduce_into(totals, piece.first_index());
  const auto carries = segmented.scan_carries(own);
  tree.publish_block(number, {carries.all.open, piece.ends > 0 ? 1U : 0U}, segmented.combiner());
  if (piece.ends == 0) return;
  segmented.complete(totals, own, carries.before.open);
  __syncthreads();

  const auto store = [&](index_t segment, unsigned last, running<state> total = {}) {
    if (last < static_cast<unsigned>(piece.count))
      total.add(reducer, totals[segmented.flags.before(static_cast<int>(last)).ends()]);
    results.store(segment, total);
  };
  piece.for_each_whole_segment(store);
  // Only the first segment can have begun earlier. If it is short, it waits for just one tile.
  if (thread_x() >= Tile::threads - warp_size && piece.first_end > 0) {
    carry<state> before;
    if (const index_t earlier = piece.elements_before(); earlier > 0 && number > 0) {
      const bool is_short =
          piece.first - earlier + Weight * piece.first_end >= (number - 1) * Tile::length;
      before =
          is_short ? tree.total_of(number - 1) : tree.total_before(number, segmented.combiner());
    }
    if (lane() == 0) store(piece.first_end - 1, piece.head() - 1, before.open);
  }
  piece.check_offsets();
}

template <class Tile, int Weight, class X, class Offsets, class Reducer, class Results>
static __global__ void __launch_bounds__(Tile::threads, Tile::blocks_per_multiprocessor)
    scan_segments_merge_path(X x, Offsets offsets, Reducer reducer, Results results,
                             const path_cut* cuts, totals_tree<carry<typename Tile::state>> tree) {
  using stored = typename Results::stored;
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t number = tree.take_ticket();
  tree.prefetch(number);
  path_piece<Tile, Weight, Offsets> piece(offsets, cuts, number);
  const auto to = piece.of(results.out.node());
  const auto split = detail::split_line<Tile::width>(to);
  const Tile segmented(reducer, split);
  segmented.start_loading(piece.of(x));
  piece.mark_ends(segmented);

  const index_t first_index = piece.first_index();
  const auto carries = segmented.scan_carries(segmented.carry_of_thread(first_index));
  tree.publish_block(number, {carries.all.open, piece.ends > 0 ? 1U : 0U}, segmented.combiner());
  piece.check_offsets();
  auto before = tree.look_back_by_block(number, segmented.combiner()).total();
  if (!piece.continues()) before.open.clear();

  constexpr int offset =
      scans_in_place<value_t<X>, stored> ? 0 : Tile::template bytes_for<value_t<X>>;
  const shared_line<stored, Tile::width> scanned(
      reinterpret_cast<stored*>(dynamic_shared<char>() + offset), split, 0);
  segmented.scan(first_index, segmented.combiner()(before, carries.before).open, results, scanned);
  __syncthreads();
  scanned.store(Tile::block(), to);
}

template <class Tile, int Weight, class Kernel, class X, class Offsets, class Reducer,
          class Results>
void follow_merge_path(const context& ctx, const char* name, Kernel kernel,
                       std::size_t shared_bytes, const X& x, const Offsets& offsets,
                       const Reducer& reducer, const Results& results) {
  constexpr int searchers = 128;
  const auto tiles = ceil_div<index_t>(x.size() + Weight * (offsets.size() - 1) + 1, Tile::length);
  // More lanes end a search sooner, but read more offsets.
  const auto lanes =
      static_cast<int>(clamped(power_of_two_above(resident_threads() / 4 / tiles), 4, warp_size));
  const scratch<path_cut> cuts(ctx, tiles - 1);
  using tree = totals_tree<carry<typename Tile::state>>;
  cleared_words memory(ctx, tree::size({tiles}), [&](const words_to_clear& words) {
    detail::enqueue(ctx, {.name = "cut_merge_path", .dependent_launch = true},
                    {ceil_div<index_t>((tiles - 1) * lanes, searchers), searchers},
                    cut_merge_path<Weight, Offsets>, offsets, cuts.data(), tiles - 1, Tile::length,
                    lanes, words);
  });
  detail::enqueue(ctx, {.name = name, .tile = {Tile::length}, .dependent_launch = true},
                  {tiles, Tile::threads, shared_bytes}, kernel, x, offsets, reducer, results,
                  static_cast<const path_cut*>(cuts.data()), tree(memory, {tiles}));
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_segments, tag::merge_path> {
  static constexpr bool checks_offsets = true;

  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    using segmented = segmented_tile<X, Reducer, 0>;
    constexpr int weight = offset_weight<value_t<X>, state_t<Reducer, X>>;
    detail::follow_merge_path<segmented, weight>(
        ctx, "reduce_segments_merge_path",
        reduce_segments_merge_path<segmented, weight, X, Offsets, Reducer, Results>,
        bytes_with_totals<segmented>, x, offsets, reducer, results);
  }
};

template <>
struct rung<algorithm::scan_segments, tag::merge_path> {
  static constexpr bool checks_offsets = true;

  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    using T = value_t<X>;
    using stored = typename Results::stored;
    constexpr bool in_place = scans_in_place<T, stored>;
    using segmented = segmented_tile<X, Reducer, in_place ? 0 : sizeof(stored),
                                     std::decay_t<decltype(results.out.node())>>;
    detail::follow_merge_path<segmented, offset_weight<T>>(
        ctx, "scan_segments_merge_path",
        scan_segments_merge_path<segmented, offset_weight<T>, X, Offsets, Reducer, Results>,
        segmented::template bytes_for<T> + (in_place ? 0 : segmented::template bytes_for<stored>),
        x, offsets, reducer, results);
  }
};

}  // namespace cb
