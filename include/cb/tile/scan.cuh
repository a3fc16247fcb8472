// Scanning a tile. Each thread reduces each of its vectors, and the group scans those totals. Each
// thread then scans its vectors, starting from the total before them.
#pragma once

#include <cb/tile/lookback.cuh>
#include <cb/tile/reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `before_tile(total)` is given the tile's total, and returns that of all before the tile.
template <class Reducer, class T, int Width, int Count, class Before>
__device__ auto scan_fragment(const tile::group& g, const tile::fragment<T, Width, Count>& values,
                              const Reducer& reducer, const Before& before_tile) {
  using state = reducer_state_t<Reducer, T>;
  using result = reducer_result_t<Reducer, T>;
  const auto& layout = values.layout;

  running<state> of_warp, before_step[Count + 2];
  detail::for_each_step(reducer, values, [&](int step, const state& own, int lanes) {
    const state up_to_mine =
        detail::scan_lanes(own, detail::combiner_of(reducer), lanes, g.lanes());
    const state up_to_neighbour = detail::shuffle_up(up_to_mine, 1);
    const state up_to_last =
        detail::shuffle_from(up_to_mine, lane() - g.lane() + greater(lanes - 1, 0));
    before_step[step] = of_warp;
    if (g.lane() > 0 && g.lane() < lanes) before_step[step].add(reducer, up_to_neighbour);
    if (lanes > 0) of_warp.add(reducer, up_to_last);
  });
  const auto of_warps = g.scan_warps(of_warp, reducer);
  running<state> before_warp = before_tile(of_warps.all);
  before_warp.add_any(reducer, of_warps.before);

  const running_combiner<Reducer> combine{reducer};
  const auto advance = [&](running<state>& total, const T& x, index_t index) -> result {
    total.add_element(reducer, x, index);
    return reducer.finish(total.total());
  };
  return detail::make_fragment<result, padding::skipped>(
      layout,
      [&](int k) {
        running<state> total = combine(before_warp, before_step[1 + k]);
        return register_vector<result, Width>::of(
            [&](int e) { return advance(total, values.vector(k)[e], layout.index(k) + e); });
      },
      [&](int which) {
        running<state> total = combine(before_warp, before_step[which * (Count + 1)]);
        return advance(total, values.end(which), layout.first_index + layout.place_of_end(which));
      });
}

}  // namespace detail

namespace tile {

/// A tile that has, at each place, the reduction of the elements up to it, itself included.
template <class T, int Width, int Count, reducer_like<T> Reducer>
__device__ auto scan(const group& g, const fragment<T, Width, Count>& values,
                     const Reducer reducer) {
  return detail::scan_fragment(g, values, reducer,
                               [](const auto& total) { return std::decay_t<decltype(total)>(); });
}

/// The same for one of a chain of tiles, in which it carries on from those before. The group is the
/// block, and `ticket` is what that took from the chain. The tile must not be empty.
template <class T, int Width, int Count, reducer_like<T> Reducer>
__device__ auto scan(const group& block, const fragment<T, Width, Count>& values,
                     const Reducer reducer, const chain<reducer_state_t<Reducer, T>>& tiles,
                     index_t ticket) {
  return detail::scan_fragment(block, values, reducer, [&](const auto& total) {
    return tiles.link(ticket, total.total(), detail::combiner_of(reducer));
  });
}

}  // namespace tile
}  // namespace cb
