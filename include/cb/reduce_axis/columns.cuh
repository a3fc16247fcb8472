// Reducing an axis that isn't the fastest in memory; here it comes first. Each thread walks down a pack
// of neighbouring columns with a total for each, so loads coalesce and threads never meet. If that makes too
// few threads, the rows are dealt into parts, whose totals form a shorter matrix to reduce in turn.
#pragma once

#include <cb/reduce_axis/algorithm.cuh>
#include <cb/reduce_axis/tuning.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Rank>
struct column_parts {
  unravel<Rank> place;  // of a task: its part, ..., its pack of columns
  index_t tasks;
  // Part p has the rows p * spacing + k * step, for k below `length`.
  index_t spacing, step, length;
};

template <int Width, bool Packs, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(axis_threads) reduce_columns(X x, Reducer reducer, Results results, column_parts<X::rank> parts) {
  using state = state_t<Reducer, X>;
  constexpr int loads = axis_loads<state>, last = X::rank - 1;
  if (thread_in_grid() >= parts.tasks) return;
  const auto at = parts.place(thread_in_grid());
  const index_t column = at[last] * Width;
  const int columns = Packs ? Width : static_cast<int>(lesser(x.extent(last) - column, Width));
  const index_t begin = at[0] * parts.spacing, end = lesser(begin + parts.length * parts.step, x.extent(0));

  running<state> sums[Width];
  const auto add_rows = [&]<int Count>(std::integral_constant<int, Count> /*count*/, index_t row) {
    const auto packs = make_pack<pack<value_t<X>, Width>, Count>([&](int k) {
      return row_of<X>{x, at.with(0, row + k * parts.step)}.template load_clamped<Width, Packs>(column);
    });
    CB_UNROLL
    for (int c = 0; c < Width; ++c)
      sums[c].add(reducer, pairwise<Count>(reducer, [&](int k) { return reducer.lift(packs[k][c], row + k * parts.step); }));
  };
  index_t row = begin;
  for (; row + (loads - 1) * parts.step < end; row += loads * parts.step) add_rows(std::integral_constant<int, loads>{}, row);
  if (row + parts.step < end) {
    add_rows(std::integral_constant<int, 2>{}, row);
    row += 2 * parts.step;
  }
  if (row < end) add_rows(std::integral_constant<int, 1>{}, row);

  CB_UNROLL
  for (int c = 0; c < Width; ++c)
    if (c < columns) results.deliver(at.with(last, column + c), reducer, sums[c].total());
}

template <class X, class Reducer, class Out>
void reduce_columns_in_parts(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {  // NOLINT(misc-no-recursion)
  using state = state_t<Reducer, X>;
  using results = axis_results<state, Out>;
  constexpr int width = axis_width<X>, last = X::rank - 1;
  constexpr index_t shortest_part = 32;
  const auto threads_for_part = out.shape().with(last, ceil_div(x.extent(last), width));
  const index_t rows = x.extent(0);
  const index_t wanted = lesser(column_waves * resident_threads() / threads_for_part.product(), affordable_parts<state>(x, out.size()));
  const index_t length = ceil_div(rows, clamp(rows / shortest_part, 1, greater(wanted, 1))), count = ceil_div(rows, length);
  const auto tasks = threads_for_part.with(0, count);
  // Dealing the rows out in turn has a warp read neighbouring ones, but gives up their order.
  const auto parts = reorderable<Reducer, X> ? column_parts<X::rank>{unravel(tasks), tasks.product(), 1, count, length}
                                             : column_parts<X::rank>{unravel(tasks), tasks.product(), length, 1, length};

  const scratch<state> partials(ctx, count > 1 ? count * out.size() : 0);
  const results to{out, row_major(partials.data(), out.shape().with(0, count))};
  const auto kernel = all_packs<width>(x) ? reduce_columns<width, true, X, Reducer, results> : reduce_columns<width, false, X, Reducer, results>;
  enqueue(ctx, {ceil_div(parts.tasks, axis_threads), axis_threads}, kernel, x, reducer, to, parts);
  if (count > 1) reduce_columns_in_parts(ctx, to.partials, resume(reducer), out);
}

}  // namespace detail
}  // namespace cb
