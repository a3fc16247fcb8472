// Reducing the axis that is fastest in memory. A sub-warp, a few lanes of a warp, takes each row.
// It is just wide enough for the row, and each lane has several loads in flight: from several rows
// if they are short, else from one.
#pragma once

#include <cb/algorithms/common/reduction/long_runs.cuh>
#include <cb/algorithms/common/reduction/slices.cuh>
#include <cb/algorithms/common/reduction/tuning.cuh>
#include <cb/core/operand/row.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/thread_reduce.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Rank>
struct subwarp_plan {
  unravel<Rank> place;  // of a task; its last coordinate is the slice of the row
  index_t tasks;
  index_t slices, slice_length;
  int log_lanes;  // of a sub-warp

  __device__ int lanes() const { return 1 << log_lanes; }
  __device__ int rank_in_subwarp() const { return thread_x() & (lanes() - 1); }
};

inline int log_subwarp_for(index_t loads) {
  return std::countr_zero(static_cast<std::uint64_t>(lesser(power_of_two_above(loads), warp_size)));
}

/// For rows of at most one whole pack for each lane of a warp.
template <int Width, class X, class Reducer, class Out>
static __global__ void __launch_bounds__(axis_threads)
    reduce_short_rows(X x, Reducer reducer, Out out, subwarp_plan<X::rank> plan) {
  constexpr int rows = axis_loads<state_t<Reducer, X>>, last = X::rank - 1;
  const int packs_in_row = static_cast<int>(x.extent(last)) / Width;
  const int first = lesser(plan.rank_in_subwarp(), packs_in_row - 1) * Width;
  const int step = axis_threads >> plan.log_lanes;
  const index_t first_row = index_t{blockIdx.x} * rows * step + (thread_x() >> plan.log_lanes);
  const auto place = [&](int k) {
    return plan.place(lesser(first_row + k * step, plan.tasks - 1)).with(last, 0);
  };

  const auto packs = detail::make_pack<pack<value_t<X>, Width>, rows>(
      [&](int k) { return x.template load<Width>(place(k).with(last, first)); });
  CB_UNROLL
  for (int k = 0; k < rows; ++k) {
    const auto total =
        detail::reduce_lanes(detail::reduce_pack(reducer, packs[k], first),
                             detail::combiner_of(reducer), packs_in_row, plan.lanes());
    if (plan.rank_in_subwarp() == 0 && first_row + k * step < plan.tasks)
      detail::store_result(out, place(k), reducer, total);
  }
}

/// A sub-warp sweeps its slice of a row, `Loads` packs a lane at a time. They are striped across
/// the lanes, which coalesces best. If order must be kept they are blocked, and the rows must be
/// whole packs.
template <int Width, int Loads, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(axis_threads)
    reduce_long_rows(X x, Reducer reducer, Results results, subwarp_plan<X::rank> plan,
                     pack_phase<Width, X::rank> phase) {
  using state = state_t<Reducer, X>;
  constexpr bool any_order = reorderable<Reducer, X>;
  constexpr int log_lane_span = log2_of(any_order ? Width : Width * Loads);
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t task = thread_in_grid() >> plan.log_lanes;
  const row_of<X> row{x, plan.place(lesser(task, plan.tasks - 1))};
  const int head = phase.head(row.at), tail = static_cast<int>(row.size() - head) & (Width - 1);
  const index_t slice = row.at[X::rank - 1], begin = head + slice * plan.slice_length;
  const index_t end = slice == plan.slices - 1 ? row.size() - tail : begin + plan.slice_length;
  const int sweep = Width * Loads << plan.log_lanes, offset = plan.rank_in_subwarp()
                                                              << log_lane_span;
  const int step = any_order ? Width << plan.log_lanes : Width;

  running<state> sum;
  const auto across_subwarp = [&](const state& mine, int elements) {
    return detail::reduce_lanes(mine, detail::combiner_of(reducer),
                                lesser(ceil_div(elements, 1 << log_lane_span), plan.lanes()),
                                plan.lanes());
  };
  const auto add = [&](const state& mine, int elements) {
    if constexpr (any_order) {
      if (offset < elements) sum.add(reducer, mine);
    } else {
      const state of_subwarp = across_subwarp(mine, elements);
      if (offset == 0) sum.add(reducer, of_subwarp);
    }
  };

  // The head and the tail, outside whole packs, go to a lane for each element. Their load starts
  // now, and is used last.
  const int rank = plan.rank_in_subwarp();
  const bool has_edge = slice == 0 && rank < head + tail;
  const index_t edge_index = !has_edge     ? begin
                             : rank < head ? rank
                                           : row.size() - 1 - (rank - head);
  const value_t<X> edge = row[edge_index];

  using tile = thread_tile<Width, Loads, index_t, int>;
  index_t start = begin;
  for (; start + sweep <= end; start += sweep) {
    const tile whole{start, offset, step};
    add(detail::reduce_tile(reducer, whole, detail::load_tile(row, whole)), sweep);
  }
  if (const int left = static_cast<int>(end - start); left > 0) {
    const partial_tile<tile> last{{start, offset, step}, left};
    const auto packs = detail::load_tile(row, last);
    state mine = detail::reduce_pack(reducer, packs[0], last.at(0));
    CB_UNROLL
    for (int k = 1; k < Loads; ++k) {
      const state next = detail::reduce_pack(reducer, packs[k], last.at(k));
      if (last.has(k)) mine = reducer.combine(mine, next);
    }
    add(mine, left);
  }
  if (has_edge) sum.add_element(reducer, edge, edge_index);
  const state total =
      any_order ? across_subwarp(sum.total(), static_cast<int>(lesser(end - begin, sweep)))
                : sum.total();
  if (offset == 0 && task < plan.tasks)
    results.deliver([&](const auto& to) { to.store(row.at, total); });
}

/// Enqueues `reduce_long_rows`, and again on its results if it had to cut the rows into slices.
template <int Width, class X, class Reducer, class Out>
void reduce_rows_in_slices(const context& ctx, const X& x, const Reducer& reducer, const Out& out,
                           pack_phase<Width, X::rank> phase = {}) {
  using state = state_t<Reducer, X>;
  using results = reduction_destination<X, Reducer, Out>;
  constexpr int loads = axis_loads<state> * (Width == 1 ? lesser(axis_width<X>, 4) : 1),
                last = X::rank - 1;
  constexpr index_t sweep = index_t{warp_size} * Width * loads;
  const index_t length = x.extent(last), rows = out.size();
  const index_t wanted = lesser(row_waves * resident_threads() / warp_size / rows,
                                detail::affordable_slices<state>(x, rows));

  const auto start = [&](index_t slice_length) {
    // None empty, whatever the phase.
    const auto slices =
        out.shape().with(last, greater(ceil_div(length - 2 * Width, slice_length), 1));
    // A sub-warp a little too narrow sweeps twice; one too wide would idle.
    const subwarp_plan<X::rank> plan{
        unravel(slices), slices.product(), slices[last], slice_length,
        log_subwarp_for(greater(ceil_div(length * 5 / 8, Width * loads), 2 * Width - 2))};

    const scratch<state> partials(ctx, slices[last] > 1 ? plan.tasks : 0);
    const results to{{reducer, out}, detail::row_major(partials.data(), slices), slices[last] == 1};
    detail::enqueue(ctx,
                    {.name = "reduce_long_rows",
                     .slices = static_cast<int>(plan.slices),
                     .dependent_launch = true},
                    {ceil_div(plan.tasks << plan.log_lanes, axis_threads), axis_threads},
                    reduce_long_rows<Width, loads, X, Reducer, results>, x, reducer, to, plan,
                    phase);
    if (slices[last] > 1)
      detail::reduce_rows_in_slices<1>(ctx, to.partials, detail::resume(reducer), out);
  };

  const index_t sweeps = ceil_div(length, sweep);
  const index_t per_slice =
      lesser(ceil_div(sweeps, clamped(length / (4 * sweep), 1, greater(wanted, 1))), longest_run);
  if (!detail::had_scratch([&] { start(per_slice * sweep); },
                           detail::may_run_on<Reducer, X>(sweeps)))
    start(sweeps * sweep);
}

template <int Width, class X, class Reducer, class Out>
void reduce_rows_of_packs(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  const index_t packs = x.extent(X::rank - 1) / Width;

  const subwarp_plan<X::rank> plan{unravel(out.shape()), out.size(), 1, 0, log_subwarp_for(packs)};
  detail::enqueue(
      ctx, {"reduce_short_rows"},
      {ceil_div(plan.tasks << plan.log_lanes, axis_threads * axis_loads<state_t<Reducer, X>>),
       axis_threads},
      reduce_short_rows<Width, X, Reducer, Out>, x, reducer, out, plan);
}

}  // namespace detail
}  // namespace cb
