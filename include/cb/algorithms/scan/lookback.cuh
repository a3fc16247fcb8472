// The textbook scans read the array twice from memory, in launches of their own. This one does all
// in one launch, by the look-back of `tile/lookback.cuh`.
//
// A block that waited for the tiles just before its own would have no loads in flight meanwhile. So
// each block does two jobs: it publishes the total of one tile, and scans another that is some
// megabytes behind. All that it looks back for there has long been published, and the tile is still
// in the L2 cache.
#pragma once

#include <cb/algorithms/scan/algorithm.cuh>
#include <cb/algorithms/scan/tuning.cuh>
#include <cb/tile/cache_hints.cuh>
#include <cb/tile/lookback.cuh>
#include <cb/tile/scan.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Each warp has one stretch of a tile: `Count` rows, in each of which a lane has a pack of
/// `Width`.
template <int Width, int Count>
__device__ thread_tile<Width, Count> share_of_tile(index_t tile) {
  const index_t stretch = tile * scan_warps + thread_x() / warp_size;
  return detail::striped<Width, Count>(stretch * (Count * warp_size * Width), lane(), warp_size);
}

/// Unless the tile is `Whole`, the array may end anywhere in it.
template <int Width, int Count, bool Whole, class X, class Reducer>
class warp_stretch {
  using state = state_t<Reducer, X>;
  static constexpr int row_length = warp_size * Width, length = Count * row_length;

 public:
  __device__ warp_stretch(const flat<X>& x, const Reducer& reducer, index_t tile)
      : reducer_(reducer),
        mine_(detail::share_of_tile<Width, Count>(tile)),
        left_(Whole ? length : static_cast<int>(clamped(x.size() - mine_.start, 0, length))) {
    CB_UNROLL
    for (int k = 0; k < Count; ++k) {
      if constexpr (Whole && is_checked<X>) {  // `publish_tile` has reported its bad indices
        values_.set(k, detail::value_of(x.suspects().template load<Width>(mine_.at(k))));
      } else if (elements(k) == Width) {
        values_.set(k, detail::load_for_last_time<Width>(x, mine_.at(k)));
      } else {
        CB_UNROLL
        for (int e = 0; e < Width; ++e)
          if (e < elements(k)) values_[k].set(e, x[mine_.at(k) + e]);
      }
    }
  }

  /// Returns the stretch's total in every lane, and notes what comes before each pack within it.
  __device__ running<state> scan() {
    running<state> total;
    CB_UNROLL
    for (int k = 0; k < Count; ++k) {
      const int lanes =
          Whole ? warp_size : lesser(ceil_div(left_ - k * row_length, Width), warp_size);
      if (lanes <= 0) break;
      const state up_to_mine =
          detail::scan_lanes(pack_total(k), detail::combiner_of(reducer_), lanes);
      const state before_mine = detail::shuffle_up(up_to_mine, 1);
      before_.set(k, total);
      if (lane() > 0 && lane() < lanes) before_[k].add(reducer_, before_mine);
      total.add(reducer_, detail::shuffle_from(up_to_mine, lanes - 1));
    }
    return total;
  }

  /// After `scan`, given the total of all before the stretch.
  template <class Results>
  __device__ void store(const running<state>& prefix, const Results& results) const {
    CB_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (elements(k) <= 0) break;
      running<state> total = prefix;
      total.add_any(reducer_, before_[k]);
      const auto next = [&](int e) {
        return results.advance(total, values_[k][e], mine_.at(k) + e);
      };
      if (elements(k) == Width) {
        detail::store_for_last_time(results.out, mine_.at(k),
                                    detail::make_pack<typename Results::stored, Width>(next));
      } else {
        CB_UNROLL
        for (int e = 0; e < Width; ++e)
          if (e < elements(k)) results.out.store(mine_.at(k) + e, next(e));
      }
    }
  }

 private:
  __device__ int elements(int k) const {
    return Whole ? Width : lesser(left_ - k * row_length - lane() * Width, Width);
  }

  __device__ state pack_total(int k) const {
    if (Whole) return detail::reduce_pack(reducer_, values_[k], mine_.at(k));
    if (elements(k) <= 0) return running<state>().total();
    return detail::pairwise<Width>(
        reducer_, [&](int e) { return reducer_.lift(values_[k][e], mine_.at(k) + e); },
        elements(k));
  }

  const Reducer& reducer_;
  thread_tile<Width, Count> mine_;
  int left_;
  tile_values<value_t<X>, thread_tile<Width, Count>> values_;
  pack<running<state>, Count> before_;
};

template <int Width, int Count, class X, class Reducer>
__device__ void publish_tile(const flat<X>& x, const Reducer& reducer,
                             const totals_tree<state_t<Reducer, X>>& tree, index_t tile) {
  using state = state_t<Reducer, X>;
  const auto combine = detail::combiner_of(reducer);
  const auto mine = detail::share_of_tile<Width, Count>(tile);
  const auto values = detail::load_tile(x, mine);
  const auto across_lanes = [&](const state& own) {
    return detail::reduce_lanes(own, combine, warp_size);
  };
  const state of_warp = [&] {
    if constexpr (reorderable<Reducer, X>) {
      return across_lanes(detail::reduce_tile(reducer, mine, values));
    } else {
      // Only lane 0 has the rows' totals.
      const auto rows = detail::make_pack<state, Count>(
          [&](int k) { return across_lanes(detail::reduce_pack(reducer, values[k], mine.at(k))); });
      return lane() == 0 ? detail::pairwise<Count>(reducer, [&](int k) { return rows[k]; })
                         : rows[0];
    }
  }();
  const state total = detail::reduce_warps<scan_threads>(of_warp, combine, scan_warps);
  if (thread_x() < warp_size) tree.publish(tile, total, combine);
}

template <int Width, int Count, bool Whole, class X, class Reducer, class Results>
__device__ void scan_tile(const flat<X>& x, const Reducer& reducer, const Results& results,
                          const totals_tree<state_t<Reducer, X>>& tree, index_t tile) {
  using state = state_t<Reducer, X>;
  static_assert(scan_warps >= most_levels);
  __shared__ shared_array<state, most_levels + scan_warps>
      totals;  // of each level from the top, then of each warp
  const int warp = thread_x() / warp_size;
  warp_stretch<Width, Count, Whole, X, Reducer> mine(x, reducer, tile);
  if (warp < most_levels) {
    const state elders = tree.look_back(tile, warp, Whole, detail::combiner_of(reducer));
    if (lane() == 0) totals[most_levels - 1 - warp] = elders;
  }
  const running<state> of_warp = mine.scan();
  if (lane() == 0) totals[most_levels + warp] = of_warp.total();
  __syncthreads();
  if (!of_warp.any()) return;

  running<state> prefix;
  CB_UNROLL
  for (int slot = 0; slot < most_levels + scan_warps - 1; ++slot)
    if (slot < most_levels ? tree.elder_siblings(tile, most_levels - 1 - slot) > 0
                           : slot - most_levels < warp)
      prefix.add(reducer, totals[slot]);
  mine.store(prefix, results);
}

/// The last tile's total is never needed, and only that tile may be short.
template <int Width, int Count, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(scan_threads, scan_blocks_at_once<Width>)
    scan_lookback(flat<X> x, Reducer reducer, Results results,
                  totals_tree<state_t<Reducer, X>> tree, index_t last_tile, index_t lag) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t ahead = tree.take_ticket(), behind = ahead - lag;
  if (ahead < last_tile) detail::publish_tile<Width, Count>(x, reducer, tree, ahead);
  if (behind == last_tile) {
    detail::scan_tile<Width, Count, false>(x, reducer, results, tree, behind);
  } else if (behind >= 0) {
    detail::scan_tile<Width, Count, true>(x, reducer, results, tree, behind);
  }
}

template <int Width, class X, class Reducer, class Results>
void scan_in_packs(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
  using state = state_t<Reducer, X>;
  constexpr int count = scan_packs<Width, value_t<X>, state>, tile = scan_threads * count * Width;
  const index_t tiles = ceil_div(x.size(), tile);
  const index_t lag = scan_lag(tiles, tile * greater<index_t>(X::arrays * X::widest_element, 1));
  detail::with_totals_tree<state>(
      ctx, {.tiles = tiles, .is_waited_on = lag == 0}, [&](const totals_tree<state>& tree) {
        detail::enqueue(ctx, {.name = "scan_lookback", .tile = {tile}, .dependent_launch = true},
                        {tiles + lag, scan_threads},
                        scan_lookback<Width, count, X, Reducer, Results>, flat(x), reducer, results,
                        tree, tiles - 1, lag);
      });
}

}  // namespace detail

template <>
struct rung<algorithm::scan, tag::lookback> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    using namespace detail;
    const auto& out = results.out.node();
    constexpr int width = pack_width<X, std::decay_t<decltype(out)>>;
    if constexpr (width > 1 && sizeof(state_t<Reducer, X>) <= 32) {
      if (detail::packable_flat<width>(x) && detail::packable_flat<width>(out))
        return detail::scan_in_packs<width>(ctx, x, reducer, results);
      record_hint(unpackable_hint);
    }
    detail::scan_in_packs<1>(ctx, x, reducer, results);
  }
};

}  // namespace cb
