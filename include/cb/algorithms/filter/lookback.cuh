// Many blocks filter at once, and each learns by look-back how many were kept before its tile.
// Meanwhile its chosen elements wait in shared memory, packed together, so that their stores
// coalesce. For flags, a warp's scan is just a vote and a count of bits.
#pragma once

#include <cb/algorithms/filter/algorithm.cuh>
#include <cb/tile/lines.cuh>
#include <cb/tile/lookback_counts.cuh>
#include <cb/tile/thread_tile.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Each warp has a stretch of the tile, as rows in which a lane has a pack of `Width`.
template <class T, int Width>
struct filter_tuning {
  static constexpr int width = Width,
                       rows = greater(lesser(32, items_within(128, sizeof(T))) / Width, 1);
  static constexpr int stretch = rows * warp_size * Width;
  static constexpr int warps = lesser(8, items_within(32 << 10, stretch * sizeof(T)));
  static constexpr int threads = warps * warp_size, tile = warps * stretch;
  static constexpr int blocks_per_multiprocessor = blocks_at_once(threads, 5),
                       batch = lesser(rows, 16 / Width);
};

/// For a whole warp: appends a row's chosen values to `packed`, which has `count` already.
template <int Width, class T>
__device__ void append_chosen(const pack<candidate<T>, Width>& mine, T* packed, int& count) {
  int place = count;
  CB_UNROLL
  for (int e = 0; e < Width; ++e) {
    const unsigned votes = __ballot_sync(all_lanes, mine[e].is_chosen ? 1 : 0);
    place += votes_before(votes);
    count += __popc(votes);
  }
  CB_UNROLL
  for (int e = 0; e < Width; ++e) {
    if (mine[e].is_chosen) ::new (static_cast<void*>(packed + place)) T(mine[e].value);
    place += mine[e].is_chosen ? 1 : 0;
  }
}

/// Returns how many of the stretch from `first` it chose.
template <class Tuning, class X, class T>
__device__ int pack_stretch(const flat<X>& x, index_t first, T* packed) {
  constexpr int width = Tuning::width;
  int count = 0;
  if (first + Tuning::stretch <= x.size()) {
    const auto mine = detail::striped<width, Tuning::rows>(first, lane(), warp_size);
    detail::load_then_use<Tuning::rows, Tuning::batch>(
        x, Tuning::rows,
        [&](const auto& from, int k) { return from.template load<width>(mine.at(k)); },
        [&](int /*k*/, const auto& row) { detail::append_chosen(row, packed, count); });
  } else if (first < x.size()) {
    const auto left = static_cast<int>(x.size() - first);
    constexpr int batch = lesser(Tuning::rows * width, 8);
    CB_UNROLL_BY(1)
    for (int i = lane(); i - lane() < left; i += batch * warp_size) {
      detail::load_then_use<batch, batch>(
          x, batch,
          [&](const auto& from, int k) {
            return from.template load<1>(first + lesser(i + k * warp_size, left - 1));
          },
          [&](int k, auto row) {
            if (i + k * warp_size >= left) row[0].is_chosen = false;
            detail::append_chosen(row, packed, count);
          });
    }
  }
  return count;
}

template <class Tuning, class X, class Kept>
static __global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_multiprocessor)
    copy_if_lookback(flat<X> x, Kept kept, counts_tree tree) {
  __shared__ shared_array<typename value_t<X>::value_type, Tuning::tile> staged;
  __shared__ int of_warp[Tuning::warps];
  wait_for_previous_kernel();
  let_next_kernel_start();

  const index_t tile = tree.take_ticket();
  const int warp = thread_x() / warp_size;
  auto* const packed = detail::opaque_shared(staged.data() + warp * Tuning::stretch);
  const int count =
      detail::pack_stretch<Tuning>(x, tile * Tuning::tile + warp * Tuning::stretch, packed);
  if (lane() == 0) of_warp[warp] = count;
  __syncthreads();

  const auto [before_warp, in_tile] = detail::sum_warps<Tuning::warps>(of_warp);
  tree.publish(tile, in_tile);
  const index_t before_tile = tree.count_before(tile);
  detail::store_by_warp(kept.out, before_tile + before_warp, count,
                        [&](int i) { return kept.converted(packed[i]); });
  if (tile + 1 == gridDim.x && thread_x() == 0) kept.store_count(before_tile + in_tile);
}

template <int Width, class X, class Kept>
void filter_in_packs(const context& ctx, const X& x, const Kept& kept) {
  using tuning = filter_tuning<typename value_t<X>::value_type, Width>;
  const auto tiles = ceil_div<index_t>(x.size(), tuning::tile);
  cleared_words memory(ctx, counts_tree::size(tiles));
  detail::enqueue(ctx,
                  {.name = "copy_if_lookback", .tile = {tuning::tile}, .dependent_launch = true},
                  {tiles, tuning::threads}, copy_if_lookback<tuning, X, Kept>, flat(x), kept,
                  counts_tree(memory, tiles));
}

}  // namespace detail

template <>
struct rung<algorithm::copy_if, tag::lookback> {
  template <class X, class Kept>
  static void run(const context& ctx, const X& x, const Kept& kept) {
    using namespace detail;
    constexpr int width =
        lesser(pack_width<X>, items_within(widest_access, sizeof(typename value_t<X>::value_type)));
    if constexpr (width > 1) {
      if (detail::packable_flat<width>(x)) return detail::filter_in_packs<width>(ctx, x, kept);
      record_hint(unpackable_hint);
    }
    detail::filter_in_packs<1>(ctx, x, kept);
  }
};

}  // namespace cb
