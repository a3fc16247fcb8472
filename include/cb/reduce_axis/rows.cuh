// Reducing the axis that is fastest in memory. A team of lanes takes each row, just wide enough for it,
// and each lane has several packs in flight: from several rows if they are short, else from one.
#pragma once

#include <cb/reduce_axis/algorithm.cuh>
#include <cb/reduce_axis/tuning.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Rank>
struct row_teams {
  unravel<Rank> place;  // of a task; its last coordinate is the part of the row
  index_t tasks;
  index_t part_length;
  int log_lanes;  // of a team

  __device__ int lanes() const { return 1 << log_lanes; }
  __device__ int rank_in_team() const { return thread_x() & (lanes() - 1); }
};

/// For rows of at most one pack for each lane of a warp.
template <int Width, bool Packs, class X, class Reducer, class Out>
static __global__ void __launch_bounds__(axis_threads) reduce_short_rows(X x, Reducer reducer, Out out, row_teams<X::rank> teams) {
  constexpr int rows = axis_loads<state_t<Reducer, X>>, last = X::rank - 1;
  const int length = static_cast<int>(x.extent(last));
  const int first = teams.rank_in_team() * Width, count = clamp(length - first, 1, Width);
  const int step = axis_threads >> teams.log_lanes;
  const index_t first_row = index_t{blockIdx.x} * rows * step + (thread_x() >> teams.log_lanes);
  const auto place = [&](int k) { return teams.place(lesser(first_row + k * step, teams.tasks - 1)).with(last, 0); };

  const auto packs = make_pack<pack<value_t<X>, Width>, rows>([&](int k) {
    return row_of<X>{x, place(k)}.template load_clamped<Width, Packs>(first);
  });
  CB_UNROLL
  for (int k = 0; k < rows; ++k) {
    const auto mine = reduce_pack(reducer, packs[k], first, Packs && first < length ? Width : count);
    const auto total = reduce_lanes(mine, combiner_of(reducer), ceil_div(length, Width), teams.lanes());
    if (first == 0 && first_row + k * step < teams.tasks) store_result(out, place(k), reducer, total);
  }
}

template <int Width, bool Packs, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(axis_threads) reduce_long_rows(X x, Reducer reducer, Results results, row_teams<X::rank> teams) {
  using state = state_t<Reducer, X>;
  constexpr int loads = axis_loads<state>, last = X::rank - 1;
  const index_t task = thread_in_grid() >> teams.log_lanes;
  const row_of<X> row{x, teams.place(lesser(task, teams.tasks - 1))};
  const index_t begin = row.at[last] * teams.part_length, end = lesser(begin + teams.part_length, row.size());
  const int step = Width << teams.log_lanes, offset = teams.rank_in_team() * Width;
  const auto across_team = [&](const state& mine, index_t elements) {
    return reduce_lanes(mine, combiner_of(reducer), ceil_div(static_cast<int>(lesser(elements, step)), Width), teams.lanes());
  };

  running<state> sum;
  for (const index_t start : stepping(begin, end, loads * step)) {
    const int left = static_cast<int>(lesser(end - start, loads * step));
    const auto packs = make_pack<pack<value_t<X>, Width>, loads>([&](int k) {
      return row.template load_clamped<Width, Packs>(start + k * step + offset);
    });
    CB_UNROLL
    for (int k = 0; k < loads; ++k) {
      if (k * step >= left) break;
      const int count = left - k * step - offset;
      const state mine = reduce_pack(reducer, packs[k], start + k * step + offset, Packs && count > 0 ? Width : clamp(count, 1, Width));
      if constexpr (reorderable<Reducer, X>) {
        if (count > 0) sum.add(reducer, mine);
      } else {  // the lanes must meet at every step, to keep order
        const state of_team = across_team(mine, left - k * step);
        if (offset == 0) sum.add(reducer, of_team);
      }
    }
  }
  const state total = reorderable<Reducer, X> ? across_team(sum.total(), end - begin) : sum.total();
  if (offset == 0 && task < teams.tasks) results.deliver(row.at, reducer, total);
}

inline int log_team_for(index_t packs) { return std::countr_zero(static_cast<std::uint64_t>(lesser(power_of_two_above(packs), warp_size))); }

/// Enqueues `reduce_long_rows`, and again on its results if it had to cut the rows into parts.
template <class X, class Reducer, class Out>
void reduce_rows_in_parts(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {  // NOLINT(misc-no-recursion)
  using state = state_t<Reducer, X>;
  using results = axis_results<state, Out>;
  constexpr int width = axis_width<X>, loads = axis_loads<state>, last = X::rank - 1;
  constexpr index_t sweep = index_t{warp_size} * width * loads;
  const index_t length = x.extent(last), rows = out.size();
  const index_t wanted = lesser(row_waves * resident_threads() / warp_size / rows, affordable_parts<state>(x, rows));
  const index_t part_length = round_up(ceil_div(length, clamp(length / (2 * sweep), 1, greater(wanted, 1))), sweep);
  const auto parts = out.shape().with(last, ceil_div(length, part_length));
  const row_teams<X::rank> teams{unravel(parts), parts.product(), part_length, log_team_for(ceil_div(length, width * loads))};

  const scratch<state> partials(ctx, parts[last] > 1 ? teams.tasks : 0);
  const results to{out, row_major(partials.data(), parts)};
  const auto kernel = all_packs<width>(x) ? reduce_long_rows<width, true, X, Reducer, results> : reduce_long_rows<width, false, X, Reducer, results>;
  enqueue(ctx, {ceil_div(teams.tasks << teams.log_lanes, axis_threads), axis_threads}, kernel, x, reducer, to, teams);
  if (parts[last] > 1) reduce_rows_in_parts(ctx, to.partials, resume(reducer), out);
}

template <class X, class Reducer, class Out>
void reduce_rows(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  constexpr int width = axis_width<X>;
  const index_t packs = ceil_div(x.extent(X::rank - 1), width);
  if (packs > warp_size) return reduce_rows_in_parts(ctx, x, reducer, out);

  const row_teams<X::rank> teams{unravel(out.shape()), out.size(), 0, log_team_for(packs)};
  const auto kernel = all_packs<width>(x) ? reduce_short_rows<width, true, X, Reducer, Out> : reduce_short_rows<width, false, X, Reducer, Out>;
  enqueue(ctx, {ceil_div(teams.tasks << teams.log_lanes, axis_threads * axis_loads<state_t<Reducer, X>>), axis_threads}, kernel, x, reducer, out, teams);
}

}  // namespace detail
}  // namespace cb
