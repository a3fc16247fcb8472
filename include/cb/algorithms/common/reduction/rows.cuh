// Reducing the last axis. A group takes each row, tile by tile: a few lanes if the rows are short,
// and up to a block if they are long. If that makes too few groups, the rows are cut into slices,
// whose totals form shorter rows for the same kernel.
#pragma once

#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/common/reduction/slices.cuh>
#include <cb/algorithms/common/reduction/tuning.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/load.cuh>
#include <cb/tile/reduce.cuh>
#include <cb/tile/row_tiling.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// As many as leave each thread the registers that it needs. Unpacking narrow elements beside a
/// large state takes more, and so do the functions of a `double`.
template <class Reducer, class X>
inline constexpr int row_blocks_at_once = [] {
  constexpr std::size_t state = sizeof(state_t<Reducer, X>), element = sizeof(value_t<X>);
  if (state > 16) return state > 32 ? 1 : 3;
  if (element >= 8 && lifts_items<Reducer, value_t<X>>) return 2;
  return element <= 2 && state > 8 ? 3 : 4;
}();

template <int Rank>
struct sliced_rows {
  unravel<Rank> place;  // of a group: its row, and then its slice
  index_t groups, slices, tiles_in_slice;
  int threads;  // of a group
};

template <int Width, int Loads, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(axis_threads, row_blocks_at_once<Reducer, X>)
    reduce_rows_by_groups(X x, Reducer reducer, Results results, sliced_rows<X::rank> plan) {
  constexpr int last = X::rank - 1;
  const tile::group g = tile::this_group(plan.threads);
  const bool exists = g.index() < plan.groups;
  const coords<X::rank> at = plan.place(exists ? g.index() : 0);
  const auto row = detail::row_at(x, at, exists);
  const index_t vectors = plan.tiles_in_slice * (plan.threads * Loads);
  const auto slice =
      detail::split_line<Width>(row).part(at[last] * vectors, vectors, at[last] == plan.slices - 1);
  wait_for_previous_kernel();
  let_next_kernel_start();

  tile_total<Reducer, value_t<X>> sum(g, reducer);
  if constexpr (reorderable<Reducer, X>) {
    detail::for_each_tile<Loads>(g, row, slice, 0, 1, [&](const auto& values) { sum.add(values); });
  } else {
    // Threads meet at each tile, so all must take as many.
    const int room = plan.threads * Loads;
    CB_UNROLL_BY(1)
    for (index_t t = 0; t < plan.tiles_in_slice; ++t) {
      const auto part = slice.part(t * room, room, t == plan.tiles_in_slice - 1);
      const auto from = part.of(row);
      sum.add(detail::load_lazily(
          warp_striped<Width, Loads>(g, part.within_stretch(), 0, from.first_index), from));
    }
  }
  const auto total = sum.total();
  if (exists && g.rank() == 0)
    results.deliver([&](const auto& to) { to.store(at, total.total()); });
}

/// The fewest that a group should have. More lanes coalesce better, but on a short row each then
/// has fewer loads in flight.
template <int Width, int Loads, class X>
int lanes_for_row(const X& x) {
  const index_t vectors = x.extent(X::rank - 1) / Width;
  if (Width > 1 && detail::has_whole_vectors<Width>(x))
    return vectors < 8 ? 1 : vectors < 24 ? 2 : vectors < 48 ? 4 : lanes_in_cache_line;
  const int fewest = Width > 1 ? detail::fewest_lanes_for<Width>(x) : 1;
  return greater(lesser(lanes_to_cover(vectors, Loads, fewest), lanes_in_cache_line), fewest);
}

/// Enqueues `reduce_rows_by_groups`, and again on its results if it had to cut the rows into
/// slices.
template <int Width, class X, class Reducer, class Out>
void reduce_rows_in_slices(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  using state = state_t<Reducer, X>;
  using results = reduction_destination<X, Reducer, Out>;
  constexpr int loads = axis_loads<state> * (Width == 1 && sizeof(value_t<X>) <= 4 ? 2 : 1),
                items = loads * Width, last = X::rank - 1;
  const index_t length = x.extent(last), rows = out.size();

  // Threads are slow to meet, so each takes several tiles, unless that would leave the device idle.
  const index_t tiles_each =
      clamped(x.size() / items / ((sizeof(state) > 16 ? 1 : row_waves) * resident_threads()), 1,
              most_tiles_for_thread);
  const index_t wanted = ceil_div(length, tiles_each * items);
  const auto threads = static_cast<int>(
      clamped(nearest_power_of_two(wanted), detail::lanes_for_row<Width, loads>(x), axis_threads));
  const auto tiles = greater<index_t>(ceil_div<index_t>(length / Width, threads * loads), 1);

  const auto start = [&](index_t tiles_in_slice) {
    const auto slices = out.shape().with(last, ceil_div(tiles, tiles_in_slice));
    const sliced_rows<X::rank> plan{unravel(slices), slices.product(), slices[last], tiles_in_slice,
                                    threads};
    const scratch<state> partials(ctx, slices[last] > 1 ? plan.groups : 0);
    const results to{{reducer, out}, detail::row_major(partials.data(), slices), slices[last] == 1};
    detail::enqueue(ctx,
                    {.name = "reduce_rows_by_groups",
                     .tile = {axis_threads / threads, threads * items},
                     .slices = static_cast<int>(slices[last]),
                     .dependent_launch = true},
                    {ceil_div(plan.groups, axis_threads / threads), axis_threads},
                    reduce_rows_by_groups<Width, loads, X, Reducer, results>, x, reducer, to, plan);
    if (slices[last] > 1)
      detail::reduce_rows_in_slices<1>(ctx, to.partials, detail::resume(reducer), out);
  };
  const bool needs_slices = tiles > longest_uncut_row && wanted >= 2 * axis_threads;
  const index_t slices =
      needs_slices ? lesser(wanted / axis_threads, detail::affordable_slices<state>(x, rows)) : 1;
  if (!detail::had_scratch([&] { start(lesser(ceil_div(tiles, slices), longest_serial_sum)); },
                           detail::may_sum_serially<Reducer, X>(tiles)))
    start(tiles);
}

}  // namespace detail
}  // namespace cb
