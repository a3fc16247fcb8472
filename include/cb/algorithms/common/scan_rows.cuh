// Scans along the last axis, in one launch that reads each element once:
//
//   1. A group brings a tile of a row into shared memory.
//   2. Each thread reduces some neighbouring elements, and the group scans those totals.
//   3. If the scan has earlier tiles, the block learns their total by the look-back of
//      `tile/lookback.cuh`.
//   4. Each thread scans its elements, and the group stores the tile.
//
// A block has no loads in flight while it looks back, so many must share a multiprocessor.
#pragma once

#include <cb/algorithms/common/scan_results.cuh>
#include <cb/tile/lookback.cuh>
#include <cb/tile/row_tiling.cuh>
#include <cb/tile/shared_line.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Five blocks of this size fill a multiprocessor's shared memory, and leave a thread 48 registers.
inline constexpr int most_scan_threads = 256, scan_bytes_for_thread = 144, scan_blocks_at_once = 5;

/// Below this, blocks of half the size are quicker, since they start and end sooner.
inline constexpr index_t large_scan_bytes = 128 << 20;

/// Each block lengthens the look-back. So a small scan has shorter shares only if its threads would
/// be under one in this many of the device's.
inline constexpr int least_scan_occupancy = 32;

/// Whether each row is a scan by itself, or carries on from the one before.
enum class scanning : std::uint8_t { each_row, all_rows };

template <int Rank>
struct scan_plan {
  unravel<Rank, int> tile_at;  // its row, and then its place in that
  coords<Rank> index_strides;
  int tiles, tiles_in_row;
  int threads, share;  // of a group, and the vectors that each has
  int groups;          // of a block
  bool links_groups;   // whether a block's tiles belong to one scan
  divisor<int> blocks_in_scan;
};

template <int Width, class X, class Out, class Reducer, class Results>
static __global__ void __launch_bounds__(
    most_scan_threads,
    blocks_at_once(most_scan_threads, sizeof(state_t<Reducer, X>) <= 8 ? scan_blocks_at_once : 1))
    scan_lookback(X x, Out out, Reducer reducer, Results results, scan_plan<X::rank> plan,
                  totals_tree<state_t<Reducer, X>> chains) {
  using T = value_t<X>;
  using stored = typename Results::stored;
  constexpr int last = X::rank - 1;
  const tile::group g = tile::this_group(plan.threads);
  const int vectors = plan.threads * plan.share, room = shared_line<T, Width>::room_for(vectors);
  const int group = plan.groups > 1 ? thread_x() >> (__ffs(plan.threads) - 1) : 0;
  detail::prefetch_first_wave(x, vectors * Width);
  wait_for_previous_kernel();
  let_next_kernel_start();

  const auto ticket = static_cast<int>(chains.take_ticket()), number = ticket * plan.groups + group;
  const auto [scan, block] = plan.blocks_in_scan.split(ticket);
  chains[scan].prefetch(block);
  const bool exists = number < plan.tiles;
  const coords<X::rank> at = detail::widened(plan.tile_at(exists ? number : 0));
  const auto row = detail::row_at(out, at, exists);
  const auto part = detail::split_line<Width>(row).part(at[last] * vectors, vectors,
                                                        at[last] == plan.tiles_in_row - 1);
  const auto to = part.of(row);
  const shared_line<T, Width> elements(
      dynamic_shared<T>() + group * room, part,
      detail::offset_of(row.start, plan.index_strides) + to.first_index);
  elements.load(g, part.of(detail::row_at(x, at)));

  const tile::group all = plan.links_groups ? tile::this_block() : g;
  const auto totals = all.exclusive_scan(elements.reduce_blocked(g, plan.share, reducer), reducer);
  auto total = chains[scan].link(block, totals.all.total(), detail::combiner_of(reducer));
  total.add_any(reducer, totals.before);

  const int offset = scans_in_place<T, stored>
                         ? 0
                         : round_up<int>(plan.groups * room * sizeof(T), cache_line_bytes);
  const shared_line<stored, Width> scanned(
      reinterpret_cast<stored*>(dynamic_shared<char>() + offset) + group * room, part, 0);
  elements.transform_blocked(g, plan.share, scanned, [&](const T& element, index_t index) {
    return results.advance(total, element, index);
  });
  g.sync();
  scanned.store(g, to);
}

template <int Width, class X, class Out, class Reducer, class Results>
void scan_rows(const context& ctx, scanning what, const X& x, const Out& out,
               const Reducer& reducer, const Results& results) {
  using T = value_t<X>;
  using stored = typename Results::stored;
  constexpr int last = X::rank - 1,
                vector_bytes =
                    Width * (sizeof(T) + (scans_in_place<T, stored> ? 0 : sizeof(stored)));
  const index_t length = x.extent(last), rows = x.shape().product() / length,
                vectors = greater<index_t>(length / Width, 1);
  const bool by_row = what == scanning::each_row && rows > 1;

  // A row's tiles, and their threads, share it out evenly.
  const auto most_that_fit = greater<index_t>(scan_bytes_for_thread / vector_bytes, 1);
  const bool is_one_tile =
      rows == 1 && vectors <= most_scan_threads * ((most_that_fit - 1) | 1);  // with no look-back
  const auto longest_share =
      clamped<index_t>(is_one_tile ? ceil_div<index_t>(vectors, most_scan_threads) | 1
                                   : rows * vectors * least_scan_occupancy / resident_threads(),
                       1, most_that_fit);
  const index_t most_share = (longest_share - 1) | 1;
  const auto most_threads = clamped<index_t>(
      items_within(default_shared_limit, most_share * vector_bytes), warp_size,
      is_one_tile || rows * vectors * vector_bytes >= large_scan_bytes ? most_scan_threads
                                                                       : most_scan_threads / 2);
  const index_t tiles_in_row = ceil_div(vectors, most_threads * most_share),
                in_tile = ceil_div(vectors, tiles_in_row);
  const index_t wanted = ceil_div(in_tile, most_share);
  const auto threads = static_cast<int>(wanted > warp_size || rows == 1
                                            ? round_up<index_t>(wanted, warp_size)
                                            : greater<index_t>(power_of_two_above(wanted), 2));
  const int share = static_cast<int>(ceil_div<index_t>(in_tile, threads)) | 1;
  const int groups = threads <= warp_size && tiles_in_row == 1 && rows > 1
                         ? static_cast<int>(most_threads) / threads
                         : 1;

  const auto tiles = x.shape().with(last, ceil_div<index_t>(vectors, threads * share));
  const index_t blocks = ceil_div<index_t>(tiles.product(), groups),
                blocks_in_scan = by_row ? tiles[last] : blocks;
  ctx.supports(tiles.product() < INT32_MAX / 2, "a scan of ", x.shape(), " has too many tiles");
  const scan_plan<X::rank> plan{unravel<X::rank, int>(tiles),
                                by_row ? coords<X::rank>{} : row_major_strides(x.shape()),
                                static_cast<int>(tiles.product()),
                                static_cast<int>(tiles[last]),
                                threads,
                                share,
                                groups,
                                !by_row,
                                divisor<int>(static_cast<int>(blocks_in_scan))};
  const std::size_t bytes = std::size_t{vector_bytes} / Width * groups *
                                shared_line<T, Width>::room_for(threads * share) +
                            cache_line_bytes;
  using state = state_t<Reducer, X>;
  detail::with_totals_tree<state>(ctx, {blocks_in_scan, blocks / blocks_in_scan},
                                  [&](const totals_tree<state>& trees) {
                                    detail::enqueue(ctx,
                                                    {.name = "scan_lookback",
                                                     .tile = {groups, threads * share * Width},
                                                     .dependent_launch = true},
                                                    {blocks, groups * threads, bytes},
                                                    scan_lookback<Width, X, Out, Reducer, Results>,
                                                    x, out, reducer, results, plan, trees);
                                  });
}

/// Large states leave no room for a vector of elements.
template <class X, class Reducer, class Results>
inline constexpr int scan_width =
    sizeof(state_t<Reducer, X>) <= 32
        ? vector_width<X, std::decay_t<decltype(std::declval<Results>().out.node())>>
        : 1;

}  // namespace detail
}  // namespace cb
